// #context: what fills it and what carrying that has cost. &session=, &day= or &project= narrows it.

const WHAT_CARRYING_IS = 'Every call sends the whole context again, so a thing is paid for as long as it stays.'
const NOT_IN_EXPORTS = 'An export does not say what was in the context. Make the page from transcripts to see it.'

function carriedTable(name, rows, { title, second, label = row => row.name, colour = () => 'accent', length = 8 }) {
  const most = largest(rows.map(row => row.share))
  const cost = row => sizedFigure(money(row.usd), row.share / most, colour(row))
  const show = table({
    name,
    sort: '-cost',
    length,
    columns: [
      { key: 'name', title, kind: 'main', order: row => row.name, cell: label },
      second,
      figureColumn('carried', 'Carried', row => row.tokens, tokens, rows[0].usd == null ? '' : 'medium'),
      { key: 'cost', title: 'Cost', kind: 'figure.cost', order: row => row.share, cell: cost },
      { key: 'share', title: 'Share', kind: 'figure.medium', cell: row => percent(row.share) },
    ],
  })
  return show({ rows })
}

function kindsCard(kinds) {
  const colour = row => kindColour(row.name)
  return card(
    {
      id: 'kinds',
      title: 'By kind',
      note: 'These add up to all input. The prefix is what comes before the first prompt.',
    },
    splitBar(kinds.map(row => ({ size: row.share, colour: colour(row) }))),
    carriedTable('kinds', kinds, {
      title: 'Kind',
      label: row => [swatch(colour(row)), kindLabel(row.name)],
      second: figureColumn('misses', 'Added by misses', row => row.miss_usd, money),
      colour,
      length: kinds.length,
    }),
  )
}

function prefixCards({ prefix, unused }) {
  const second = figureColumn('size', 'Size', row => row.count, tokens)
  return [
    prefix.length > 0 &&
      card({ id: 'prefix', title: 'The prefix' }, carriedTable('prefix', prefix, { title: 'Part', second })),
    unused.length > 0 &&
      card(
        { id: 'unused', title: 'On every call, and never used' },
        carriedTable('unused', unused, { title: 'Name', second }),
      ),
  ]
}

function rankingCard({ noun, rows }) {
  const name = noun.split(' ').at(-1)
  const second = figureColumn('uses', 'Uses', row => row.count, whole)
  return card({ id: `by-${name}`, title: `By ${noun}` }, carriedTable(name, rows, { title: capitalised(noun), second }))
}

function contextGaps(figures, slice) {
  const missing = slice.total.calls - figures.calls
  const isCut = figures.rankings.some(ranking => ranking.rows.length === figures.most_rows)
  return present([
    isCut && `Each ranking stops at ${figures.most_rows} rows.`,
    missing > 0 && `Left out: ${counted(missing, 'call')} from exports, which do not say what was in the context.`,
    !figures.prefix.length && 'The prefix is split up where the client logs its requests, from about 2.1.300.',
    !block('overview').with_paths && 'Files are not named, unless the page is made with `--with-paths`.',
  ]).join(' ')
}

function contextView(_, choices) {
  const { key, link, description, slice } = scopeOf(choices)
  const figures = block(`context:${key}`)
  const top = { trail: link, title: 'What filled the context' }
  if (!slice || !blockElements.has(`context:${key}`)) {
    return notFound(`context for the ${description}`, { context: '' }, 'See the context of all calls.')
  }
  if (!figures) return [heading(top), el('p', NOT_IN_EXPORTS)]
  return [
    heading({ ...top, facts: `${figures.headline.replace(/\.?$/, '.')} ${WHAT_CARRYING_IS}` }),
    kindsCard(figures.kinds),
    figures.advice.length > 0 &&
      card({ id: 'advice', title: 'What to do' }, adviceList(figures.advice.map(text => ({ text })))),
    cardRow(prefixCards(figures), figures.rankings.map(rankingCard)),
    !link && el('p.note', block('overview').context_sentences.join(' ')),
    el('p.note', prose(contextGaps(figures, slice))),
  ]
}
