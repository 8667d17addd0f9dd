// #misses, and #cause=NAME for those of one cause, which &day= and the like narrow.

const WHAT_A_MISS_IS =
  'A miss is a call that paid again for context that had been cached. Its extra cost is what that added to a read.'

const missFacts = ({ misses, extra_usd: extra }) => `${counted(misses, 'miss')}${extra ? ` added ${money(extra)}` : ''}`

function matchesMiss(query, miss) {
  return hasEveryWord(query, miss.id, miss.when, miss.cause, miss.label, miss.evidence, miss.session, missPlace(miss))
}

function searchableMisses(misses) {
  const results = el('div')
  const search = searchBox('Filter misses', 'Cause, project, id or date', query => {
    const found = misses.filter(miss => matchesMiss(query, miss))
    fill(results, found.length > 0 && missTable(found, { length: 20 }))
    if (!found.length) return `No miss matches “${query}”.`
    return query && `${whole(found.length)} of ${counted(misses.length, 'miss')}`
  })
  return card({ id: 'misses', title: 'Each miss' }, search, results)
}

function ordinaryWritesCard() {
  const rows = block('overview').writes.filter(row => !row.is_miss)
  return card(
    { id: 'ordinary', title: 'Cache writes that were no miss', note: 'New context has to be written once.' },
    bars(
      rows.map(row => ({
        label: row.label,
        size: row.usd ?? row.tokens,
        figure: moneyOrTokens(row.usd, row.tokens),
        note: counted(row.events, 'call'),
        colour: 'write',
      })),
    ),
  )
}

function missesView() {
  const { total, causes } = block('all')
  if (!total.misses) return [heading({ title: 'No misses', facts: WHAT_A_MISS_IS }), ordinaryWritesCard()]
  return [
    heading({ title: missFacts(total), facts: WHAT_A_MISS_IS }),
    cardRow(card({ id: 'causes', title: 'By cause' }, causeBars(causes)), ordinaryWritesCard()),
    searchableMisses(block('misses')),
  ]
}

function causeView(name, choices) {
  const { link, slice } = scopeOf(choices)
  const cause = slice?.causes.find(cause => cause.name === name)
  if (!cause) return notFound(`miss with the cause “${name}”`, { misses: '' }, 'See the misses.')
  const advice = block('overview').advice.filter(item => item.cause === name)
  const facts = joined(missFacts(cause), `${tokenCount(cause.lost)} lost`)
  return [
    heading({ trail: link ?? anchor({ misses: '' }, 'Misses'), title: cause.label, facts }),
    !link && advice.length > 0 && card({ title: 'Worth changing' }, adviceList(advice)),
    searchableMisses(missesIn(slice).filter(miss => miss.cause === name)),
  ]
}
