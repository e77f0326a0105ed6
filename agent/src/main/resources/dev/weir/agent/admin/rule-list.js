// Filters, sorts and paginates the rule cards.

const RULES_PER_PAGE = 24;

class RuleList {
  #cardsByRuleName = new Map();
  #pageIndex = 0;
  #status;

  constructor() {
    getElement('filter').addEventListener('input', () => this.#showPage(0));
    getElement('previous-page').addEventListener('click', () => this.#showPage(this.#pageIndex - 1));
    getElement('next-page').addEventListener('click', () => this.#showPage(this.#pageIndex + 1));
  }

  getVisibleRuleNames() {
    return [...this.#cardsByRuleName.keys()];
  }

  update(status) {
    this.#status = status;
    this.#showPage(this.#pageIndex);
  }

  #showPage(pageIndex) {
    if (!this.#status) return;
    const { rules, time } = this.#status;
    const filterText = getElement('filter').value.trim().toLowerCase();
    const matches = rules.filter((rule) =>
      [rule.name, rule.kind, ...rule.patterns].join(' ').toLowerCase().includes(filterText));
    const pageCount = Math.max(1, Math.ceil(matches.length / RULES_PER_PAGE));
    this.#pageIndex = Math.max(0, Math.min(pageIndex, pageCount - 1));
    const startIndex = this.#pageIndex * RULES_PER_PAGE;
    const visibleRules = selectRulePage(matches, startIndex, filterText, time);

    const matchCount = formatInteger(matches.length);
    setText('rule-count',
      pageCount > 1 ? `${startIndex + 1}–${startIndex + visibleRules.length} of ${matchCount}` : matchCount);
    getElement('pager').hidden = pageCount === 1;
    getElement('previous-page').disabled = this.#pageIndex === 0;
    getElement('next-page').disabled = this.#pageIndex === pageCount - 1;
    getElement('no-rules').hidden = matches.length > 0;
    setText('no-rules', rules.length > 0 ? `No rule matches “${filterText}”.` : 'The rules file has no rules.');
    this.#showCards(visibleRules, time);
  }

  #showCards(rules, now) {
    for (const [ruleName, card] of this.#cardsByRuleName) {
      if (!rules.some((rule) => rule.name === ruleName)) {
        card.remove();
        this.#cardsByRuleName.delete(ruleName);
      }
    }
    rules.forEach((rule, index) => {
      const card = this.#cardsByRuleName.get(rule.name) ?? new RuleCard();
      const elementAtIndex = getElement('rules').children[index] ?? null;
      if (elementAtIndex !== card.element) getElement('rules').insertBefore(card.element, elementAtIndex);
      this.#cardsByRuleName.set(rule.name, card);
      card.update(rule, now);
    });
  }
}

/**
 * Returns one page of rules: an exact match of the name first, and then by priority. Among equals
 * the latest refusals select the page, but the file's order applies within it, so that cards rarely move.
 */
function selectRulePage(rules, startIndex, filterText, now) {
  const getRank = (rule) => (rule.name.toLowerCase() === filterText ? 100 : computeRulePriority(rule, now));
  const getLastRefusalTime = (rule) => Math.max(rule.lastRefusedAt ?? 0, rule.lastShadowRefusedAt ?? 0);
  const compareRanks = (a, b) => getRank(b) - getRank(a);
  const page = new Set(rules
    .toSorted((a, b) => compareRanks(a, b) || getLastRefusalTime(b) - getLastRefusalTime(a))
    .slice(startIndex, startIndex + RULES_PER_PAGE));
  return rules.filter((rule) => page.has(rule)).sort(compareRanks);
}
