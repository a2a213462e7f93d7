// Set two conversations level with each other, so that like calls share a row.

// Past this many pairs of events, rows are paired by position.
const MOST_PAIRS = 40_000;

const valuesOf = (event) => new Map(event?.params?.map(([path, value]) => [path, value]));

// A trial's events, each with the number of its turn. Files belong to none.
function inTurns(trial) {
  let turn = 0;
  return (trial?.events ?? []).map((event) => {
    if (event.kind === "user") turn++;
    return { ...event, turn: event.kind === "file" ? 0 : turn };
  });
}

// 0 where two events cannot share a row; otherwise more, the more values they share.
function likeness(left, right) {
  if (["kind", "tool", "path", "turn"].some((key) => left[key] !== right[key])) return 0;
  if (left.kind !== "call") return 1;
  const theirs = valuesOf(right);
  const shared = left.params.filter(([path, value]) => theirs.get(path) === value);
  return 2 + shared.length / (left.params.length || 1);
}

// Rows of [left, right], in which either may be missing: the likest common subsequence.
function aligned(lefts, rights) {
  if (lefts.length * rights.length > MOST_PAIRS) {
    const length = Math.max(lefts.length, rights.length);
    return Array.from({ length }, (_, at) => [lefts[at], rights[at]]);
  }
  const best = Array.from({ length: lefts.length + 1 }, () => new Float64Array(rights.length + 1));
  const paired = (l, r) => {
    const gain = likeness(lefts[l], rights[r]);
    return gain ? gain + best[l + 1][r + 1] : -1;
  };
  for (let l = lefts.length - 1; l >= 0; l--) {
    for (let r = rights.length - 1; r >= 0; r--) {
      best[l][r] = Math.max(paired(l, r), best[l + 1][r], best[l][r + 1]);
    }
  }
  const rows = [];
  let [l, r] = [0, 0];
  while (l < lefts.length && r < rights.length) {
    if (best[l][r] === paired(l, r)) rows.push([lefts[l++], rights[r++]]);
    else if (best[l][r] === best[l + 1][r]) rows.push([lefts[l++], undefined]);
    else rows.push([undefined, rights[r++]]);
  }
  return [
    ...rows,
    ...lefts.slice(l).map((event) => [event, undefined]),
    ...rights.slice(r).map((event) => [undefined, event]),
  ];
}
