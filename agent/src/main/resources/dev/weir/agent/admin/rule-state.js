// What a rule does to calls now, derived from its entry in /status.

// Longer than the gaps between occasional refusals, so that a badge does not flicker.
const REFUSING_WINDOW_MILLIS = 30_000;

const isEnforced = (rule) => rule.enforcedPercent > 0;
const isWithinRefusingWindow = (epochMillis, now) => now - (epochMillis ?? -Infinity) < REFUSING_WINDOW_MILLIS;
const isRefusing = (rule, now) => isEnforced(rule) && isWithinRefusingWindow(rule.lastRefusedAt, now);

/** Returns the rule's breakers. A forced state applies before any call has created a breaker. */
function getBreakers({ breakers }) {
  if (!breakers) return { open: 0, halfOpen: 0, closed: 0, listed: [] };
  const { forcedState, listed } = breakers;
  return forcedState && listed.length === 0
    ? { ...breakers, [forcedState]: 1, listed: [{ target: '', state: forcedState }] }
    : breakers;
}

const countBreakers = (rules, ...states) => sumBy(rules, (rule) => sumBy(states, (state) => getBreakers(rule)[state]));

/** Returns a higher number for a rule that is more relevant during an incident. */
function computeRulePriority(rule, now) {
  if (rule.mode === 'off') return 0;
  const hasOpenBreaker = getBreakers(rule).open > 0;
  if (isEnforced(rule) && hasOpenBreaker) return 4;
  if (isRefusing(rule, now)) return 3;
  return hasOpenBreaker || isWithinRefusingWindow(rule.lastShadowRefusedAt, now) ? 2 : 1;
}
