// Misses with their time, cause and extra cost, as `cachehooks misses` gives them.

const missSize = miss => (block('all').total.usd ? (miss.extra_usd ?? 0) : miss.lost)
const missTarget = miss => ({ session: miss.session, miss: miss.id })
const sentence = text => text && `${capitalised(text)}.`

function missPlace(miss) {
  return joined(shortId(miss.session), sessionOf(miss.session).project, miss.subagent && 'subagent')
}

function missTable(misses, { placeOf = missPlace, length } = {}) {
  const most = largest(misses.map(missSize))
  const show = table({
    name: 'misses',
    sort: '-extra',
    length,
    columns: [
      {
        key: 'when',
        title: 'When',
        kind: 'when',
        latestFirst: true,
        order: miss => miss.when,
        cell: miss => twoLines(anchor(missTarget(miss), miss.when), placeOf(miss)),
      },
      {
        key: 'cause',
        title: 'Cause',
        kind: 'main',
        order: miss => miss.label,
        cell: miss => twoLines(el('b', miss.label), sentence(miss.evidence)),
      },
      { key: 'remedy', title: 'Remedy', kind: 'large.remedy', cell: miss => prose(miss.remedy) },
      figureColumn('lost', 'Lost', miss => miss.lost, tokens, 'medium'),
      {
        key: 'extra',
        title: 'Extra',
        kind: 'figure.cost',
        order: missSize,
        cell: miss => sizedFigure(money(miss.extra_usd), missSize(miss) / most, 'miss'),
      },
    ],
  })
  return show({ rows: misses })
}

function causeBars(causes, scope = {}) {
  return bars(
    causes.map(cause => ({
      label: cause.label,
      size: missSize(cause),
      figure: moneyOrTokens(cause.extra_usd, cause.lost),
      note: counted(cause.misses, 'miss'),
      colour: 'miss',
      target: { cause: cause.name, ...scope },
    })),
  )
}
