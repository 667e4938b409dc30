// Sphinx finds only pages that hold every word of a query, and a pasted error has words of the
// reader's own. So compare its pairs of neighbouring words with those of each message in appendix
// B, and list the entries that fit first. tooling/pages/error_search.py supplies ERROR_ENTRIES.

const MOST = 0.8; // of the message's pairs, or of the query's when only a part was pasted
const FEWEST_PAIRS = 2; // one pair, such as "learning rate", is an ordinary search
const PLENTY_OF_PAIRS = 7; // enough to know a long message whose wording has changed

/** Without digits, single letters or "or", so that 8x10 and "2D or 3D" make no difference. */
function wordPairs(text) {
  const words = (text.toLowerCase().match(/[a-z_]{2,}/g) ?? []).filter((word) => word !== "or");
  return new Set(words.slice(1).map((word, index) => `${words[index]} ${word}`));
}

/** Zero for no match, and otherwise higher as more of the message is in the query. */
function likeness(queryPairs, message) {
  const pairs = wordPairs(message);
  const shared = [...pairs].filter((pair) => queryPairs.has(pair)).length;
  const needed = Math.min(MOST * pairs.size, MOST * queryPairs.size, PLENTY_OF_PAIRS);
  return shared >= Math.max(needed, FEWEST_PAIRS) ? (shared * shared) / pairs.size : 0;
}

/** In Sphinx's form for results, and in its order: the best comes last. */
function findErrors(query) {
  // A name in quotes may be the reader's own, or a part of the message, as 'NoneType' is.
  const unquoted = query.replace(/(?<!\w)(['"])[^'"]*\1/g, "");
  const pairs = new Set([...wordPairs(query), ...wordPairs(unquoted)]);
  return ERROR_ENTRIES.map(({ page, pageTitle, title, anchor, messages }) => {
    const scores = messages.map((message) => likeness(pairs, message));
    return [page, title, anchor, pageTitle, Math.max(...scores)];
  })
    .filter((result) => result[4] > 0)
    .sort((one, other) => one[4] - other[4]);
}

// Sphinx's own script comes later in the page, and starts its search after this has run.
document.addEventListener("DOMContentLoaded", () => {
  const findPages = Search._performSearch;
  Search._performSearch = (query, ...terms) => {
    const errors = findErrors(query);
    // Every word of a whole traceback would otherwise be highlighted on the page that opens.
    if (errors.length) localStorage.removeItem("sphinx_highlight_terms");
    const isNew = ([page, , anchor]) => !errors.some((one) => one[0] === page && one[2] === anchor);
    return [...findPages(query, ...terms).filter(isNew), ...errors];
  };
});
