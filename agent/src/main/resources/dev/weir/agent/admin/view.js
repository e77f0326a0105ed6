// DOM and formatting helpers. Strings enter the page only as text nodes, so they are never parsed as HTML.

const getElement = (id) => document.getElementById(id);

/** Creates an element from a selector of the form 'tag.class.class'. Falsy children are omitted. */
function createElement(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  element.className = classes.join(' ');
  element.append(...children.flat().filter(Boolean));
  return element;
}

/** Creates an element that scrolls if its content is long, with the keyboard too. */
const createScrollRegion = (tag, children) => Object.assign(createElement(`${tag}.scroll`, children), { tabIndex: 0 });
const createSectionLink = (text, id) => Object.assign(createElement('a', text), { href: `#${id}` });
const renderChip = (label) => createElement('span.chip', label);
const renderValueRow = (value, caption) =>
  createElement('div.row', createElement('code', value), createElement('span.muted', caption));

/** Replaces only the descendants that differ, so that a selection, focus or scroll position survives. */
function updateChildren(parent, ...children) {
  const newChildren = children.flat().filter(Boolean);
  newChildren.forEach((newChild, index) => {
    const oldChild = parent.childNodes[index];
    if (!oldChild) parent.append(newChild);
    else if (!oldChild.isEqualNode(newChild)) updateNode(oldChild, newChild);
  });
  while (parent.childNodes.length > newChildren.length) parent.lastChild.remove();
}

function updateNode(oldNode, newNode) {
  const differsOnlyInChildren = oldNode.cloneNode().isEqualNode(newNode.cloneNode());
  if (differsOnlyInChildren) updateChildren(oldNode, [...newNode.childNodes]);
  else oldNode.replaceWith(newNode);
}

const setText = (id, text) => updateChildren(getElement(id), new Text(text));

/** Renders at most maxItems items, followed by the number that were omitted. */
function renderTruncatedList(items, maxItems, renderItem, totalCount = items.length) {
  const omittedCount = totalCount - Math.min(maxItems, items.length);
  return [
    ...items.slice(0, maxItems).map(renderItem),
    omittedCount > 0 && createElement('p.muted', `and ${formatInteger(omittedCount)} more`),
  ];
}

const sumBy = (items, getValue) => items.reduce((total, item) => total + getValue(item), 0);
const joinPhrases = (...phrases) => phrases.filter(Boolean).join(', ');

const formatInteger = new Intl.NumberFormat('en').format;
const formatCompact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 }).format;
const formatRate = (rate) => `${formatCompact(rate < 10 ? rate : Math.round(rate))}/s`;
const formatCount = (count, noun) => `${formatInteger(count)} ${noun}${count === 1 ? '' : 's'}`;
const formatTimeOfDay = (epochMillis) => new Date(epochMillis).toLocaleTimeString('en-GB');

function formatDuration(millis) {
  const seconds = Math.max(0, Math.floor(millis / 1000));
  const units = [[86400, 'd'], [3600, 'h'], [60, 'min'], [1, 's']];
  const index = units.findIndex(([unitSeconds]) => Math.max(1, seconds) >= unitSeconds);
  const [unitSeconds, unitName] = units[index];
  const text = `${Math.floor(seconds / unitSeconds)} ${unitName}`;
  if (unitSeconds < 3600) return text;
  const [nextUnitSeconds, nextUnitName] = units[index + 1];
  const remainder = Math.floor((seconds % unitSeconds) / nextUnitSeconds);
  return remainder > 0 ? `${text} ${remainder} ${nextUnitName}` : text;
}
