// Shows a Slice's totals, and its Parts by day, project, model, label or thread.

const CLASS_COLOURS = { cache_read: 'read', cache_write: 'write', output: 'output', input: 'input' }
const DIMENSIONS = {
  day: { one: 'Day', many: 'Days', list: 'days' },
  label: { one: 'Label', many: 'Labels', list: 'labels' },
  project: { one: 'Project', many: 'Projects', list: 'projects' },
  model: { one: 'Model', many: 'Models', list: 'models' },
  threads: { one: 'Threads', many: 'Main thread and subagents', list: 'all-threads' },
}
const RANKED = 6

const allLink = (list, count) => moreLink({ [list]: '' }, count > RANKED ? `All ${whole(count)}` : 'Details')
const partName = part => part.name || '(no label)'
const partTarget = (dimension, part) => (part.name ? { [dimension]: part.name } : null)
const unpricedNote = part => part.usd != null && part.unpriced > 0 && `${counted(part.unpriced, 'call')} with no price`
const shareText = (part, slice) => (part.usd == null && slice.total.usd != null ? '' : percent(part.share))

// The part of the report that an address narrows a view to, as in #context&day=2026-09-04.
function scopeOf(choices) {
  const dimension = ['session', ...Object.keys(DIMENSIONS)].find(name => choices.has(name))
  if (!dimension) return { key: 'all', slice: block('all') }
  const name = choices.get(dimension)
  const key = `${dimension}=${name}`
  const isSession = dimension === 'session'
  const link = anchor({ [dimension]: name }, isSession ? `Session ${shortId(name)}` : name)
  return { key, link, description: `${dimension} “${name}”`, slice: isSession ? block(key)?.slice : block(key) }
}

function costCell(part, most) {
  return [sizedFigure(money(part.usd), part.share / most), unpricedNote(part) && el('small', unpricedNote(part))]
}

function costTile(total) {
  const ofReport = total.usd != null && `${percent(total.share)} of this report`
  return { label: 'Cost', value: money(total.usd), note: joined(ofReport, unpricedNote(total)) }
}

function missTile(total) {
  if (!total.misses) return { label: 'Added by misses', value: 'None', note: 'no call missed the cache' }
  return { label: 'Added by misses', value: money(total.extra_usd), note: counted(total.misses, 'miss'), tone: 'bad' }
}

function classesCard(slice) {
  const priced = Boolean(slice.total.usd)
  const shareOf = row => (priced ? row.cost_share : row.token_share)
  return card(
    { id: 'classes', title: priced ? 'Where the money went' : 'Where the tokens went' },
    splitBar(slice.classes.map(row => ({ size: shareOf(row), colour: CLASS_COLOURS[row.name] }))),
    el(
      'ul.classes',
      slice.classes.map(row =>
        el(
          'li',
          el('span', swatch(CLASS_COLOURS[row.name]), block('overview').class_labels[row.name]),
          el('strong', percent(shareOf(row))),
          el('small', joined(priced && money(row.usd), tokenCount(row.tokens))),
        ),
      ),
    ),
  )
}

// A smaller slice lists all of its parts, since the full list of a dimension covers the whole report.
function partsCard(slice, dimension) {
  const parts = slice.parts[dimension]
  const { one, many, list } = DIMENSIONS[dimension]
  const isWhole = slice === block('all')
  const isWorthNaming = isWhole && dimension !== 'threads' && parts[0].name
  if (parts.length < 2 && !isWorthNaming) return null
  const shown = isWhole ? parts.slice(0, RANKED) : parts
  const aside = isWhole && allLink(list, parts.length)
  return card(
    { id: `by-${dimension}`, title: dimension === 'threads' ? many : `By ${one.toLowerCase()}`, aside },
    bars(
      shown.map(part => ({
        label: partName(part),
        size: part.share,
        figure: money(part.usd),
        note: shareText(part, slice),
        target: partTarget(dimension, part),
      })),
    ),
  )
}

function partColumns(slice, most) {
  return [
    figureColumn('calls', 'Calls', part => part.calls, whole, 'medium'),
    figureColumn('read', 'Read', part => part.read, tokens, 'large'),
    figureColumn('written', 'Written', part => part.written, tokens, 'large'),
    figureColumn('misses', 'Misses', part => part.misses, whole),
    { key: 'cost', title: 'Cost', kind: 'figure.cost', order: part => part.share, cell: part => costCell(part, most) },
    { key: 'share', title: 'Share', kind: 'figure.medium', cell: part => shareText(part, slice) },
  ]
}

function totalCells(name, { calls, read, written, misses, usd }) {
  return {
    name,
    calls: whole(calls),
    read: tokens(read),
    written: tokens(written),
    misses: whole(misses),
    cost: money(usd),
  }
}
