// The view, as the address holds it after its #.

const FILTERS = ["search", "outcome", "group", "tag", "order"];

const readAddress = () => new URLSearchParams(location.hash.slice(1));
const defaultOf = (control) => control.options?.[0].value ?? "";

// An empty value takes its key out. A step is something that Back undoes.
function writeAddress(values, { isStep = false } = {}) {
  const address = readAddress();
  for (const [key, value] of Object.entries(values)) {
    if (isPresent(value)) address.set(key, value);
    else address.delete(key);
  }
  if (`${address}` === `${readAddress()}`) return;
  history[isStep ? "pushState" : "replaceState"](null, "", `#${address}`);
}

function filterValues() {
  const unlessDefault = (control) => control.value !== defaultOf(control) && control.value;
  return Object.fromEntries(FILTERS.map((id) => [id, unlessDefault(byId(id))]));
}

// True if that changed any of them.
function setFilters(address) {
  const before = JSON.stringify(filterValues());
  for (const control of FILTERS.map(byId)) {
    control.value = address.get(control.id) ?? defaultOf(control);
    if (control.selectedIndex < 0) control.selectedIndex = 0;
  }
  return JSON.stringify(filterValues()) !== before;
}
