// The notices and the summary tiles.

const ON_FAILURE_DESCRIPTIONS = {
  local: 'this process enforces its share of each shared limit',
  allow: 'shared limits admit every call',
  deny: 'shared limits refuse every call, with 503',
};

const renderNotice = (severity, title, detail) =>
  createElement(`div.card.notice.${severity}`, createElement('b', title), createScrollRegion('pre', detail));

function renderNotices({ mode, reload, redis, keys, rules, coverage, faults: agentErrorCount, time }) {
  const reloadAge = formatDuration(time - reload.attemptedAt);
  const reloadTitle = `The rules file failed to reload ${reloadAge} ago, with ${formatCount(reload.faults.length, 'error')}.`
    + ' The last valid rules remain active.';
  const agentErrorTitle = `Weir has had ${formatCount(agentErrorCount, 'agent error')}.`;
  return [
    reload.faults.length > 0 && renderNotice('error', reloadTitle, reload.faults.join('\n')),
    mode !== 'enforce' && renderNotice('warning', 'No rule is enforced.', `The rules file has mode: ${mode} at the top level.`),
    ...coverage.gaps.map((gap) => renderNotice('error', 'Some calls are not guarded as the rules say.', gap.message)),
    ...(redis ? renderRedisNotices(redis, sumBy(rules, (rule) => rule.onFailure)) : []),
    keys.evictedInUse > 0 && renderNotice('warning', `Weir has evicted ${formatCount(keys.evictedInUse, 'key')} in use.`,
      'That resets local limits, and can lose unsent charges of shared ones. Raise max-keys, or the heap if max-keys is not set.'),
    agentErrorCount > 0 && renderNotice('warning', agentErrorTitle, 'Calls may have failed open, with no rules applied. See the log.'),
  ];
}

function renderRedisNotices({ up, reason, onFailure, full, evictions, outages }, onFailureCount) {
  const effect = `${ON_FAILURE_DESCRIPTIONS[onFailure]} (on-failure: ${onFailure}).`;
  const onFailureDetail = `on-failure has made ${formatCount(onFailureCount, 'decision')} since Weir started.`;
  return [
    reason && renderNotice('error', up ? 'A Redis shard is unavailable.' : 'Redis is unavailable.',
      `${up ? 'For its keys' : 'Until it recovers'}, ${effect}\n${reason}`),
    full && renderNotice('error', 'Redis is too full for new keys.',
      `Existing keys stay exact. For the others, ${effect} Raise maxmemory.\n${onFailureDetail}`),
    evictions > 0 && renderNotice('warning', `Redis has evicted ${formatCount(evictions, 'key')}.`,
      'Limits and bans may have been reset. Set maxmemory-policy to noeviction, or raise maxmemory.'),
    outages > 0 && renderNotice('warning', `Redis has had ${formatCount(outages, 'outage')}.`, onFailureDetail),
  ];
}

const renderTile = (title, value, caption, severity = '') =>
  createElement(`div.card.tile.${severity}`,
    createElement('h4', title),
    createElement('b', value),
    createElement('p.muted', caption));

const renderTiles = (status) =>
  [renderTrafficTiles, renderBreakerTile, renderRedisTile, renderInProcessTile, renderKeysTile, renderRulesFileTile]
    .flatMap((render) => render(status));

function renderTrafficTiles({ rules, time }) {
  return ['allowed', 'refused'].map((outcome) => {
    const rate = sumBy(rules, (rule) => rule.perSecond[outcome]);
    const caption = formatCount(sumBy(rules, (rule) => rule.total[outcome]), 'decision');
    const isAlert = outcome === 'refused' && rules.some((rule) => isRefusing(rule, time));
    return renderTile(OUTCOME_LABELS[outcome], formatRate(rate), caption, isAlert ? 'error' : '');
  });
}

/** Counts only the breakers that can refuse calls. */
function renderBreakerTile({ rules }) {
  const enforcedRules = rules.filter(isEnforced);
  const [open, halfOpen, closed] = ['open', 'halfOpen', 'closed'].map((state) => countBreakers(enforcedRules, state));
  const shadowOpen = countBreakers(rules.filter((rule) => rule.mode === 'shadow'), 'open');
  const caption = joinPhrases(
    `${formatInteger(halfOpen)} half-open`,
    `${formatInteger(closed)} closed`,
    shadowOpen && `${formatInteger(shadowOpen)} would be open`);
  return renderTile(createSectionLink('Breakers', 'breakers-heading'), `${formatInteger(open)} open`, caption,
    open ? 'error' : halfOpen ? 'warning' : '');
}

function renderRedisTile({ redis }) {
  if (!redis) return renderTile('Redis', 'Not used', 'Limits are local to this process');
  const latency = `${redis.meanLatencyMillis.toFixed(1)} ms`;
  const caption = `${formatCompact(redis.calls)} calls, ${latency}, ${formatCount(redis.errors, 'error')}`;
  return redis.up ? renderTile('Redis', 'Up', caption, 'success') : renderTile('Redis', 'Down', caption, 'error');
}

function renderInProcessTile({ redis }) {
  const decisionCount = redis ? redis.inProcessDecisions + redis.roundTripDecisions : 0;
  if (decisionCount === 0) return false;
  const percentage = Math.floor(1000 * redis.inProcessDecisions / decisionCount) / 10;
  const caption = `of ${formatCompact(decisionCount)} shared decisions, ${formatCount(redis.recalls, 'recall')}`;
  return renderTile('No round trip', `${percentage}%`, caption);
}

function renderKeysTile({ keys }) {
  const caption = `${Math.round(100 * keys.usage)}% full, ${formatCompact(keys.evicted)} evicted`;
  return renderTile('Keys in memory', formatInteger(keys.held), caption);
}

function renderRulesFileTile({ reload, time }) {
  const caption = `${reload.sha256.slice(0, 7)}, applied ${formatDuration(time - reload.appliedAt)} ago`;
  const title = createSectionLink('Rules file', 'files-heading');
  return reload.faults.length
    ? renderTile(title, 'Invalid', caption, 'error')
    : renderTile(title, 'Active', caption, 'success');
}
