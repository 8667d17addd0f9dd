const { sessions, days } = JSON.parse(document.getElementById('data').textContent)
const PAGE_ROWS = 15
const DAY = 86400
const byId = id => document.getElementById(id)
const colour = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim()
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 })
const charts = {}
let chosen = sessions[0]
let shownRows = PAGE_ROWS

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text })
}

function axis(options) {
  return { stroke: colour('muted'), grid: { stroke: colour('line'), width: 1 }, ticks: { show: false }, ...options }
}

function plot(id, options, data) {
  charts[id]?.destroy()
  charts[id] = new uPlot({ width: byId(id).clientWidth, ...options }, data, byId(id))
}

function drawDays() {
  const dated = days.map(([day, usd]) => [Date.parse(day) / 1000, usd]).filter(([at]) => at)
  if (!dated.length) return
  const date = at => (at == null ? '' : new Date(at * 1000).toISOString().slice(0, 10))
  const bars = uPlot.paths.bars({ size: [0.8, 40] })
  plot('days', {
    height: 190,
    scales: {
      x: { time: false, range: (_, first, last) => [first - DAY, last + DAY] },
      y: { range: (_, __, most) => [0, most * 1.05 || 1] },
    },
    axes: [
      axis({ space: 100, incrs: [1, 2, 7, 14, 30, 61, 91, 365].map(n => n * DAY), values: (_, ticks) => ticks.map(date) }),
      axis({ values: (_, ticks) => ticks.map(usd => `$${usd}`) }),
    ],
    series: [
      { label: 'Day', value: (_, at) => date(at) },
      { label: 'Cost', fill: colour('plain'), width: 0, paths: bars, points: { show: false }, value: (_, usd) => (usd == null ? '' : `$${usd.toFixed(2)}`) },
    ],
  }, [dated.map(day => day[0]), dated.map(day => day[1])])
}

function markGaps({ ctx, bbox, valToPos }) {
  const labelHeight = 13 * devicePixelRatio
  let labelledTo = bbox.left
  ctx.save()
  ctx.font = `${11 * devicePixelRatio}px system-ui`
  ctx.textAlign = 'left'
  ctx.textBaseline = 'top'
  for (const [number, idle] of Object.entries(chosen.gaps)) {
    const x = valToPos(number - 0.5, 'x', true)
    if (x < bbox.left || x > bbox.left + bbox.width) continue
    ctx.fillStyle = colour('faint')
    ctx.fillRect(x - devicePixelRatio, bbox.top + labelHeight, 2 * devicePixelRatio, bbox.height - labelHeight)
    if (x < labelledTo) continue
    ctx.fillStyle = colour('muted')
    ctx.fillText(idle, x - 2, bbox.top)
    labelledTo = x + ctx.measureText(idle).width + 10
  }
  ctx.restore()
}

function drawTimeline() {
  const [numbers, context] = chosen.series
  const count = (_, tokens) => (tokens == null ? '' : compact.format(tokens))
  const line = (label, name, more) => ({ label, stroke: colour(name), value: count, points: { show: numbers.length < 3 }, ...more })
  const missed = numbers.map((number, index) => (number in chosen.misses ? context[index] : null))
  plot('timeline', {
    height: 280,
    scales: { x: { time: false }, y: { range: (_, __, most) => [0, most * 1.15 || 1] } },
    axes: [axis({ grid: { show: false }, incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 1e4, 1e5] }), axis({ values: (_, ticks) => ticks.map(compact.format) })],
    series: [
      { label: 'Call' },
      line('Context', 'muted', { width: 2 }),
      line('Read', 'plain', { fill: `${colour('plain')}30` }),
      line('Written', 'write', { width: 1.5 }),
      line('Miss at', 'bad', { paths: () => null, points: { show: true, size: 9, fill: colour('bad') } }),
    ],
    hooks: { drawAxes: [markGaps] },
  }, [...chosen.series, missed])
  byId('session-name').textContent = chosen.cells.slice(0, 3).join(' · ')
  byId('misses').replaceChildren(...Object.entries(chosen.misses).map(([number, why]) => element('li', `Call ${number}. ${why}`)))
}

function sessionRow(session) {
  const row = Object.assign(element('tr'), { tabIndex: 0, className: session === chosen ? 'chosen' : '' })
  row.append(...session.cells.map(cell => element('td', cell)))
  row.onclick = () => {
    chosen = session
    drawTimeline()
    listSessions()
    byId('session-name').scrollIntoView({ block: 'nearest' })
  }
  row.onkeydown = event => event.key === 'Enter' && row.click()
  return row
}

function listSessions() {
  const wanted = byId('filter').value.toLowerCase()
  const matching = sessions.filter(session => session.cells.join(' ').toLowerCase().includes(wanted))
  byId('sessions').replaceChildren(...matching.slice(0, shownRows).map(sessionRow))
  byId('more').hidden = matching.length <= shownRows
  byId('more').textContent = `Show more (${matching.length - shownRows} left)`
}

function drawCharts() {
  drawDays()
  drawTimeline()
}

byId('filter').oninput = listSessions
byId('more').onclick = () => {
  shownRows *= 3
  listSessions()
}
addEventListener('resize', drawCharts)
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', drawCharts)
listSessions()
drawCharts()
