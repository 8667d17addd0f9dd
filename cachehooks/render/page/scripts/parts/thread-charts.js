// What each of a thread's three charts shows.

const SHORTENINGS = [
  { label: 'Compacts in a pause', shape: 'diamond', is: one => one.compacts && !one.mid_turn },
  { label: 'Compacts in mid-turn', shape: 'diamond.hollow', is: one => one.compacts && one.mid_turn },
  { label: 'Clears old results', shape: 'round', is: one => !one.compacts },
]

function cacheLayers(thread) {
  return [
    { label: 'Read', colour: 'read', values: thread.read },
    { label: 'Written', colour: 'write', values: thread.written },
    { label: 'Uncached', colour: 'input', values: thread.uncached },
  ]
}

function kindLayers({ kinds }) {
  return Object.entries(kinds).map(([kind, steps]) => ({
    label: kindLabel(kind),
    colour: kindColour(kind),
    values: runningTotals(steps),
  }))
}

function layerSwitch(byCache) {
  const choice = (text, layers) =>
    button(text, () => changeInPlace(linkTo(withChoices({ layers }))), { 'aria-pressed': byCache === Boolean(layers) })
  return el('div.buttons.switch', choice('Contents', null), choice('Cache', 'cache'))
}

function contextChart(thread) {
  const { lens, contents, replayed } = thread
  const isSmaller = replayed?.context.some((size, index) => size < thread.context[index])
  const byCache = !contents || route().get('layers') === 'cache'
  const layers = byCache ? cacheLayers(thread) : kindLayers(contents)
  return callChart(thread, {
    name: 'context',
    title: 'Context at each call',
    aside: contents && layerSwitch(byCache),
    height: 260,
    tick: tokenTick,
    series: present([
      layers.map(layer => ({ ...layer, style: 'layer', format: tokens })),
      isSmaller && { label: replayLabel(), colour: 'text', style: 'dashes', format: tokens, values: replayed.context },
    ]),
    keys: [
      thread.misses.length > 0 && { colour: 'miss', shape: 'dot', label: 'Miss' },
      thread.subagent_misses.length > 0 && { colour: 'miss', shape: 'dot.hollow', label: 'Miss in a subagent' },
      thread.compactions.length > 0 && { colour: 'text', shape: 'dot.diamond', label: 'Compaction' },
      thread.gaps.length > 0 && { colour: 'muted', shape: 'upright', label: 'Idle gap' },
    ],
    marks(width, heightOf) {
      const atTop = call => heightOf(thread.context[call - 1])
      return [
        gapMarks(thread.gaps, lens, width),
        dotMarks('diamond', thread.compactions, lens, atTop),
        dotMarks('missed.hollow', callsOf(thread.subagent_misses), lens, atTop),
        dotMarks('missed', callsOf(thread.misses), lens, atTop),
      ]
    },
  })
}

function costChart(thread) {
  const extra = thread.costs.map(() => 0)
  for (const { call, id } of thread.misses) extra[call - 1] = missOf(id).extra_usd ?? 0
  const ordinary = thread.costs.map((usd, index) => (usd == null ? null : usd - extra[index]))
  return callChart(thread, {
    name: 'cost',
    title: 'Cost of each call',
    height: 130,
    tick: moneyTick,
    series: [
      { label: 'Ordinary cost', colour: 'accent', style: 'layer', format: smallMoney, values: ordinary },
      { label: 'Added by a miss', colour: 'miss', style: 'layer', format: money, values: extra },
    ],
    marks: (_, heightOf) =>
      dotMarks('missed.small', callsOf(thread.misses), thread.lens, call => heightOf(thread.costs[call - 1])),
  })
}

function spendingChart({ replayed, ...thread }) {
  const kinds = SHORTENINGS.map(kind => ({ ...kind, calls: callsOf(replayed?.shortenings.filter(kind.is) ?? []) }))
  const dots = (kind, heightOf) =>
    dotMarks(`replayed.${kind.shape}`, kind.calls, thread.lens, call => heightOf(replayed.spent[call - 1]))
  return callChart(thread, {
    name: 'spent',
    title: 'Cost so far',
    height: 190,
    tick: moneyTick,
    series: present([
      { label: 'As recorded', colour: 'accent', style: 'area', format: money, values: thread.spent },
      replayed && { label: replayLabel(), colour: 'saved', style: 'line', format: money, values: replayed.spent },
    ]),
    keys: kinds.map(({ label, shape, calls }) => calls.length > 0 && { label, colour: 'saved', shape: `dot.${shape}` }),
    marks: (_, heightOf) => kinds.map(kind => dots(kind, heightOf)),
  })
}
