// One chart over a thread's calls. uPlot draws the axes and the series, and the Lens says what is in view.
// A series is { label, colour, values, format, style }, and `style` is 'layer' (stacked), 'area', 'line' or 'dashes'.

const CALL_TICKS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 1e4, 1e5]
const cssValue = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim()

// What to draw, back to front: each layer's top edge, from the highest down, and then the rest.
function outlines(series) {
  let below = null
  const layers = series
    .filter(one => one.style === 'layer')
    .map(layer => {
      below = layer.values.map((value, index) => value + (below?.[index] ?? 0))
      return { ...layer, values: below }
    })
  return [...layers.reverse(), ...series.filter(one => one.style !== 'layer')]
}

function seriesOptions({ colour, style }) {
  const paint = () => cssValue(colour)
  const look = {
    layer: { fill: paint, width: 0 },
    area: { fill: () => `${paint()}26`, stroke: paint, width: 2 },
    line: { stroke: paint, width: 2 },
    dashes: { stroke: paint, width: 1.25, dash: [4 * devicePixelRatio, 3 * devicePixelRatio] },
  }
  return { ...look[style], paths: uPlot.paths.stepped({ align: 1 }), points: { show: false } }
}

function axisOptions(more) {
  const grid = { stroke: () => cssValue('line'), width: 1 }
  return { stroke: () => cssValue('muted'), font: `11px ${cssValue('sans')}`, ticks: { show: false }, grid, ...more }
}

function drawSeries(frame, lens, { series, height, tick }) {
  const drawn = outlines(series)
  const edges = Array.from({ length: lens.count + 1 }, (_, index) => index + 0.5)
  const tallest = () => largest(drawn.map(one => largest(one.values.slice(lens.first - 1, lens.last))))
  return new uPlot(
    {
      width: frame.clientWidth,
      height,
      padding: [20, 16, 0, 0],
      cursor: { show: false },
      legend: { show: false },
      scales: {
        x: { time: false, range: () => [lens.first - 0.5, lens.last + 0.5] },
        y: { range: () => [0, tallest() * 1.06 || 1] },
      },
      axes: [
        axisOptions({
          grid: { show: false },
          incrs: CALL_TICKS,
          size: 24,
          gap: 2,
          values: (_, ticks) => ticks.map(whole),
        }),
        axisOptions({ size: 48, gap: 2, space: 28, values: (_, ticks) => ticks.map(tick) }),
      ],
      series: [{}, ...drawn.map(seriesOptions)],
    },
    [edges, ...drawn.map(one => [...one.values, one.values.at(-1)])],
    frame,
  )
}

function liveLegend(lens, series, keys) {
  const listed = series.filter(one => one.label && one.values.some(Boolean))
  const list = legend(
    listed.map(one => ({ ...one, shape: one.style })),
    keys,
  )
  const figures = listed.map((_, index) => list.children[index].appendChild(el('b')))
  const call = el('li.at')
  const update = () => {
    fill(call, `At call ${whole(lens.call)}:`)
    listed.forEach((one, index) => fill(figures[index], one.format(one.values[lens.call - 1])))
  }
  list.prepend(call)
  lens.on('call', update)
  update()
  return list
}

// `marks(width, heightOf)` gives the marks in view, and `keys` explains them.
function callChart(thread, { name, title, aside, keys = [], marks = () => [], ...plotted }) {
  const { lens } = thread
  const frame = el('div.plot', {
    role: 'slider',
    tabindex: 0,
    'aria-label': title,
    'aria-valuemin': 1,
    'aria-valuemax': lens.count,
  })
  const [overlay, cursor] = [el('div.marks'), el('i.cursor')]
  let plot

  function showCall() {
    cursor.hidden = !lens.shows(lens.call) || lens.count === 1
    cursor.style.left = `${100 * lens.shareOf(lens.call)}%`
    Object.assign(frame, { ariaValueNow: lens.chosen, ariaValueText: describeCall(thread, lens.chosen) })
  }

  function draw() {
    if (!plot) {
      plot = drawSeries(frame, lens, plotted)
      plot.over.append(overlay, cursor)
      followPointers(plot.over, lens, thread.markedCalls)
    }
    plot.batch(() => {
      plot.setSize({ width: frame.clientWidth, height: plotted.height })
      plot.setData(plot.data)
    })
    fill(
      overlay,
      marks(plot.over.clientWidth, value => value / plot.scales.y.max),
    )
    showCall()
  }

  whenWidthChanges(frame, draw)
  whenThemeChanges(draw)
  onLeaving(() => plot?.destroy())
  lens.on('zoom', draw)
  lens.on('call', showCall)
  followKeys(frame, lens, thread.missedCalls)
  return el(
    'div.chart',
    { 'data-chart': name },
    el('div.chart-head', el('h3', title), aside),
    frame,
    liveLegend(lens, plotted.series, keys),
  )
}
