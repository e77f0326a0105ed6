// The card of one rule: its settings, a chart of its decision rates, and the details of its refusals.

const OUTCOME_LABELS = { allowed: 'Allowed', refused: 'Refused', shadowRefused: 'Would refuse' };
const CHART_HEIGHT_PIXELS = 116;
const getThemeColor = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

class RuleCard {
  #summary = createElement('div.summary');
  #chartContainer = createElement('div.chart');
  #legend = createElement('div.legend');
  #details = createElement('div.details');
  #resizeObserver = new ResizeObserver(() => this.#chart?.setSize(this.#getChartSize()));
  #rule;
  #chart;
  element = createElement('article.card.rule', this.#summary, this.#chartContainer, this.#legend, this.#details);

  /** The element must already be in the document, because the chart reads its width. */
  update(rule, now) {
    this.#rule = rule;
    this.#chart ??= this.#createChart();
    const points = rule.history ?? [];
    // An outcome that has never occurred gets no line, because it would cover the other lines at zero.
    const getRates = (outcome) => points.map((point) => (rule.total[outcome] ? point.perSecond[outcome] : null));
    this.#chart.setData([points.map((point) => point.time), ...Object.keys(OUTCOME_LABELS).map(getRates)]);
    updateChildren(this.#summary, renderRuleSummary(rule, now));
    updateChildren(this.#details, renderRuleDetails(rule, now));
    this.#updateLegend();
  }

  remove() {
    this.#resizeObserver.disconnect();
    this.#chart?.destroy();
    this.element.remove();
  }

  #getChartSize() {
    return { width: this.#chartContainer.clientWidth, height: CHART_HEIGHT_PIXELS };
  }

  /** Shows the rates at the cursor, or the latest rates if the cursor is outside the chart. */
  #updateLegend() {
    const rule = this.#rule;
    const point = rule.history?.[this.#chart?.cursor.idx];
    const renderEntry = ([outcome, label]) =>
      createElement(`div.${outcome}`,
        createElement('h4.dot', label),
        createElement('b', formatRate((point ?? rule).perSecond[outcome])),
        createElement('span.muted', point ? formatTimeOfDay(point.time) : `${formatInteger(rule.total[outcome])} total`));
    const otherModeOutcome = { shadow: 'refused', enforce: 'shadowRefused', off: 'shadowRefused' }[rule.mode];
    const isVisible = ([outcome]) => outcome !== otherModeOutcome || rule.total[outcome] > 0;
    updateChildren(this.#legend, Object.entries(OUTCOME_LABELS).filter(isVisible).map(renderEntry));
  }

  #createChart() {
    this.#resizeObserver.observe(this.#chartContainer);
    const hooks = { setCursor: [() => this.#updateLegend()] };
    const options = { ...this.#getChartSize(), ...createChartOptions(), hooks };
    return new uPlot(options, [[], [], [], []], this.#chartContainer);
  }
}

function createChartOptions() {
  const axisStyle = {
    stroke: () => getThemeColor('muted'),
    font: '11px Inter, system-ui, sans-serif',
    ticks: { show: false },
  };
  const createSeries = (outcome) => ({
    stroke: () => getThemeColor(outcome),
    fill: () => getThemeColor(outcome) + '1f',
    width: 1.5,
    points: { show: false },
  });
  // The time axis spans at least one minute.
  const getTimeRange = ({ data: [times] }) => {
    const endMillis = times.at(-1) ?? Date.now();
    return [Math.min(times[0] ?? endMillis, endMillis - 60_000), endMillis];
  };
  // The chart's right edge would clip a label near it.
  const formatTimeLabels = (chart, times) => times.map((time) =>
    (chart.valToPos(chart.scales.x.max, 'x') - chart.valToPos(time, 'x') < 24 ? '' : formatTimeOfDay(time)));
  return {
    ms: 1,
    padding: [8, 4, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false }, points: { show: false } },
    scales: {
      x: { range: getTimeRange },
      y: { range: (_, minRate, maxRate) => [0, Math.max(2, (maxRate ?? 0) * 1.1)] },
    },
    series: [{}, ...Object.keys(OUTCOME_LABELS).map(createSeries)],
    axes: [
      { ...axisStyle, size: 22, space: 75, grid: { show: false }, values: formatTimeLabels },
      {
        ...axisStyle,
        size: 38,
        space: 20,
        grid: { stroke: () => getThemeColor('border'), width: 1 },
        values: (_, rates) => rates.map(formatCompact),
      },
    ],
  };
}
