// Polls /status and renders it.

const POLL_INTERVAL_MILLIS = 1000;
// With the poll interval, the page is marked as stale 2.5 s after its last update.
const STALE_TIMEOUT_MILLIS = 1500;
const REQUEST_TIMEOUT_MILLIS = 10_000;

const ruleList = new RuleList();
let lastUpdateTime;
let isConnected = true;

async function pollStatus() {
  const isFirstPoll = !lastUpdateTime;
  if (!document.hidden || isFirstPoll) {
    const staleTimer = setTimeout(
      () => isConnected && showConnectionError('Stale', 'The JVM has not responded. It may be paused or overloaded.'),
      STALE_TIMEOUT_MILLIS);
    try {
      showStatus(await fetchStatus());
    } catch (error) {
      const timeoutMessage = `The JVM has not responded in ${formatDuration(REQUEST_TIMEOUT_MILLIS)}.`;
      showConnectionError('Disconnected', error.name === 'TimeoutError' ? timeoutMessage : error.message);
    }
    clearTimeout(staleTimer);
  }
  // The first response determines the cards, so only a second request can include their histories.
  setTimeout(pollStatus, isFirstPoll && lastUpdateTime ? 0 : POLL_INTERVAL_MILLIS);
}

async function fetchStatus() {
  // Built from the origin, because fetch rejects a URL that contains credentials.
  const url = new URL('status', location.origin + location.pathname);
  for (const ruleName of ruleList.getVisibleRuleNames()) url.searchParams.append('history', ruleName);
  const response = await fetch(url, { signal: AbortSignal.timeout(REQUEST_TIMEOUT_MILLIS) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function showStatus(status) {
  lastUpdateTime = status.time;
  isConnected = true;
  document.body.classList.remove('stale');
  setText('version', status.version);
  updateChildren(getElement('connection'), createElement('span.badge.dot.success', 'Live'));
  updateChildren(getElement('connection-notice'));
  updateChildren(getElement('notices'), renderNotices(status));
  updateChildren(getElement('tiles'), renderTiles(status));
  updateChildren(getElement('breakers'), renderBreakers(status));
  updateChildren(getElement('coverage'), renderCoverage(status.coverage));
  updateChildren(getElement('files'), renderFiles(status.reload));
  ruleList.update(status);
}

function showConnectionError(label, message) {
  isConnected = false;
  document.body.classList.add('stale');
  const lastUpdate = lastUpdateTime ? ` Last updated at ${formatTimeOfDay(lastUpdateTime)}.` : '';
  updateChildren(getElement('connection'), createElement('span.badge.dot.error', label));
  updateChildren(getElement('connection-notice'),
    renderNotice('error', `Cannot fetch Weir's status.${lastUpdate}`, message));
}

document.title = `Weir on ${location.host}`;
pollStatus();
