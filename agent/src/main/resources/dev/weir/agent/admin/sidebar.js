// The lists beside the rules: breakers, coverage and files.

const MAX_LISTED_BREAKERS = 20;
// The order of the keys is the sort order of the breaker list.
const SEVERITY_BY_BREAKER_STATE = { open: 'error', 'half-open': 'warning', closed: 'success' };

function renderBreakers({ rules, time }) {
  const stateOrder = Object.keys(SEVERITY_BY_BREAKER_STATE);
  const evaluatedRules = rules.filter((rule) => rule.mode !== 'off');
  const breakers = evaluatedRules
    .flatMap((rule) => getBreakers(rule).listed.map((breaker) => ({ rule, ...breaker })))
    .sort((a, b) =>
      stateOrder.indexOf(a.state) - stateOrder.indexOf(b.state) || isEnforced(b.rule) - isEnforced(a.rule));
  const offRuleNames = rules.filter((rule) => rule.mode === 'off' && rule.breakers).map((rule) => rule.name);
  const emptyText = rules.some((rule) => rule.breakers) ? 'No call has reached a breaker yet.' : 'No rule has a breaker.';
  return [
    ...renderTruncatedList(breakers, MAX_LISTED_BREAKERS, (breaker) => renderBreaker(breaker, time),
      countBreakers(evaluatedRules, 'open', 'halfOpen', 'closed')),
    offRuleNames.length > 0
      ? renderListSection('Off, so calls pass', offRuleNames, renderChips)
      : breakers.length === 0 && createElement('p.muted', emptyText),
  ];
}

function renderBreaker({ rule, target, state, reason, since }, now) {
  const isShadowed = !isEnforced(rule) && state !== 'closed';
  const { forcedState } = rule.breakers;
  const note = forcedState
    ? `Forced ${forcedState} by the rules file`
    : reason && `${state === 'open' ? 'Opened' : 'Last opened'}: ${reason}`;
  return createElement('div.breaker',
    createElement('div.row',
      createElement('b', rule.name),
      isShadowed
        ? createElement('span.badge.warning', `would be ${state}`)
        : createElement(`span.badge.dot.${SEVERITY_BY_BREAKER_STATE[state]}`, state)),
    since && renderValueRow(target, `for ${formatDuration(now - since)}`),
    note && createElement('p.muted', note),
    state !== 'closed' && rule.mode !== 'enforce'
      && createElement('p.muted', isShadowed ? 'Calls pass, in shadow mode.' : `Enforced for ${rule.mode} of keys.`));
}

const renderChips = (names) => createElement('div.chips', names.map(renderChip));

const renderListSection = (title, items, renderItems, emptyText = 'None.') =>
  createElement('div', createElement('h4', title), items.length ? renderItems(items) : createElement('p', emptyText));

function renderCoverage({ hooks, neverMatched, unguardedHosts, unguardedDatabases, routes }) {
  const renderCounts = (getLabel) => (items) => createScrollRegion('div',
    items.map((item) => renderValueRow(getLabel(item), formatCount(item.calls, 'call'))));
  const renderHosts = renderCounts(({ host }) => host);
  return [
    renderListSection('Hooks attached', hooks, renderChips, 'No supported library has loaded yet.'),
    renderListSection('Rules that never matched', neverMatched, (names) => createScrollRegion('div', renderChips(names))),
    renderListSection('Routes served', routes, renderCounts(({ method, path }) => `${method} ${path}`)),
    renderListSection('Hosts called with no rule', unguardedHosts, renderHosts),
    renderListSection('Databases used with no rule', unguardedDatabases, renderHosts),
  ];
}

function renderFiles({ file, includedFiles, lookups }) {
  const renderPaths = (paths) => paths.map((path) => createElement('code', path));
  const renderLookup = ({ name, keys }) => renderValueRow(`lookup:${name}`, formatCount(keys, 'key'));
  return [
    renderListSection('Rules file', [file], renderPaths),
    includedFiles.length > 0 && renderListSection('Included files', includedFiles, renderPaths),
    lookups.length > 0 && renderListSection('Lookup tables', lookups, (items) => items.map(renderLookup)),
  ];
}
