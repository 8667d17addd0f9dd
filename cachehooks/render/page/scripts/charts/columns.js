// Cost by day or by hour. The columns are elements, so that each can be a link and take the focus.
// A column is { tick, title, part, size, target }, or { skipped } for a long stretch with nothing in it.

const TICK_PIXELS_PER_LETTER = 6
const TICK_SPACING = 26

function roundCeiling(value) {
  const unit = 10 ** Math.floor(Math.log10(value || 1))
  return [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10].find(step => step * unit >= value) * unit
}

function columnText({ title, part }) {
  const misses =
    part.misses > 0 && counted(part.misses, 'miss') + (part.extra_usd ? ` added ${money(part.extra_usd)}` : '')
  return joined(`${title}: ${money(part.usd)}`, counted(part.calls, 'call'), misses).join('')
}

function columnNode(column, ceiling, priced) {
  const { part, size, target, skipped } = column
  if (!part?.calls) return el(`span.column.${skipped ? 'skipped' : ''}`, { title: skipped })
  const missShare = part.usd ? Math.min(1, (part.extra_usd ?? 0) / part.usd) : 0
  const bar =
    priced && part.usd == null
      ? el('i.unpriced')
      : el('i', { style: `height: ${(100 * size) / ceiling}%; --missed: ${100 * missShare}%` })
  const link = target ? { href: linkTo(target) } : { role: 'img' }
  return el(`${target ? 'a' : 'span'}.column.filled`, { ...link, tabindex: -1, 'aria-label': columnText(column) }, bar)
}

// One stop for Tab, and the arrow keys within.
function moveAmong(stops, event) {
  const at = stops.indexOf(event.target)
  const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: stops.length - 1 }[event.key]
  if (next == null || event.altKey || event.metaKey) return
  event.preventDefault()
  stops[next]?.focus()
}

function tickColumns(columns, nodes) {
  const lefts = nodes.map(node => node.offsetLeft)
  let freeFrom = -Infinity
  nodes.forEach((node, index) => {
    const fits = columns[index].tick && lefts[index] >= freeFrom
    node.dataset.tick = fits ? columns[index].tick : ''
    if (fits) freeFrom = lefts[index] + columns[index].tick.length * TICK_PIXELS_PER_LETTER + TICK_SPACING
  })
}

function columnChart({ label, columns, priced }) {
  const [peak] = columns.filter(column => column.part?.calls).sort((a, b) => b.size - a.size)
  const ceiling = roundCeiling(peak.size)
  const nodes = columns.map(column => columnNode(column, ceiling, priced))
  const stops = nodes.filter(node => node.matches('.filled'))
  const atRest = `${stops.length > 1 ? 'Highest, ' : ''}${columnText(peak)}`
  const readout = el('p.readout', atRest)
  const read = event => (readout.textContent = event.target.closest('.filled')?.ariaLabel ?? atRest)
  const takeStop = event => stops.forEach(stop => (stop.tabIndex = stop === event.target ? 0 : -1))
  const strip = el(
    'div.strip',
    {
      role: 'group',
      'aria-label': label,
      onpointerover: read,
      onpointerleave: () => (readout.textContent = atRest),
      onfocusin: event => stops.includes(event.target) && (read(event), takeStop(event)),
      onkeydown: event => moveAmong(stops, event),
    },
    nodes,
  )
  const scrollHint = el('p.note.hint', '‹ Scroll sideways for earlier days')
  stops.at(-1).tabIndex = 0
  whenWidthChanges(strip, () => {
    tickColumns(columns, nodes)
    scrollHint.hidden = strip.scrollWidth <= strip.clientWidth + TICK_SPACING
    strip.scrollLeft = stops.at(-1).offsetLeft
  })
  const scale = el(
    'div.scale',
    [ceiling, ceiling / 2, 0].map(value => el('span', (priced ? moneyTick : tokenTick)(value))),
  )
  return [
    readout,
    el('div.columns', scale, strip),
    scrollHint,
    legend(
      { colour: 'accent', label: priced ? 'Cost' : 'Tokens read and written' },
      columns.some(column => column.part?.extra_usd) && { colour: 'miss', label: 'Of which added by misses' },
      nodes.some(node => node.querySelector('.unpriced')) && { colour: 'muted', shape: 'unpriced', label: 'No price' },
    ),
  ]
}
