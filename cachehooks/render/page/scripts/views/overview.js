// The first view: what it cost, what to change, and a way into everything else.

function adviceLink({ cause }) {
  const isMiss = block('all').causes.some(row => row.name === cause)
  return isMiss ? moreLink({ cause }, 'See these misses') : moreLink({ context: '' }, 'See what fills the context')
}

function adviceList(advice, linked = false) {
  return el(
    'ol.advice',
    advice.map(item =>
      el(
        'li',
        item.saved_usd != null && el('p.saving', el('small', 'Saves'), money(item.saved_usd)),
        el('p', prose(item.text), ' ', linked && adviceLink(item)),
      ),
    ),
  )
}

function adviceCard({ advice, broken, conclusion }) {
  if (advice.length) return card({ id: 'advice', title: 'Most worth changing' }, adviceList(advice, true))
  return (
    !broken.length && !recommendedPolicies().length && card({ id: 'advice', title: 'Conclusion' }, el('p', conclusion))
  )
}

function dearestSessionsCard({ parts }) {
  const aside = allLink('sessions', parts.session.length)
  return card(
    { id: 'sessions', title: 'Dearest sessions', aside },
    bars(
      parts.session.slice(0, RANKED).map(part => ({
        label: [el('span.id', shortId(part.name)), ' ', sessionOf(part.name).project],
        size: part.share,
        figure: money(part.usd),
        note: counted(part.calls, 'call'),
        target: { session: part.name },
      })),
    ),
  )
}

function dearestMissesCard({ total }) {
  const aside = allLink('misses', total.misses)
  return (
    total.misses > 0 &&
    card(
      { id: 'misses', title: 'Dearest misses', aside },
      bars(
        block('misses')
          .slice(0, RANKED)
          .map(miss => ({
            label: miss.label,
            size: missSize(miss),
            figure: moneyOrTokens(miss.extra_usd, miss.lost),
            note: miss.when,
            colour: 'miss',
            target: missTarget(miss),
          })),
      ),
    )
  )
}

function actionsCard({ actions, net_saving: note }) {
  return (
    actions.length > 0 &&
    card(
      { id: 'actions', title: 'What cachehooks’ own actions saved', note },
      bars(
        actions.map(({ action, count, spent_usd: spent, saved_usd: saved }) => ({
          label: action,
          size: Math.abs(saved),
          figure: money(saved),
          note: `${counted(count, 'time')}, ${money(spent)} spent`,
          colour: savingColour(saved),
        })),
      ),
    )
  )
}

function overviewView() {
  const [all, overview] = [block('all'), block('overview')]
  const { total, parts, causes } = all
  const days = datedParts(all).map(part => part.name)
  const amount = `${counted(total.calls, 'call')} in ${counted(parts.session.length, 'session')}`
  const allMisses = moreLink({ misses: '' }, 'Details')
  return [
    heading({
      trail: joined([...new Set([days[0], days.at(-1)])].join(' to '), total.usd != null && 'API-equivalent dollars'),
      title: total.usd == null ? `${amount}, with no price` : [el('span.hero', money(total.usd)), ` for ${amount}`],
      facts: unpricedNote(total) && `That leaves out ${unpricedNote(total)}.`,
    }),
    overview.broken.map(text => el('p.alarm', prose(text))),
    classesCard(all),
    cardRow(daysCard(all, moreLink({ days: '' }, 'All days')), parts.day.length === 1 && hoursCard(all, days[0])),
    recommendationCard(moreLink({ policies: '' }, 'All policies')),
    adviceCard(overview),
    cardRow(dearestSessionsCard(all), dearestMissesCard(all)),
    cardRow(
      contextCard('context:all', { context: '' }),
      causes.length > 0 &&
        card({ id: 'causes', title: 'Misses by cause', aside: allMisses }, causeBars(causes.slice(0, RANKED))),
      ['label', 'project', 'model', 'threads'].map(dimension => partsCard(all, dimension)),
      actionsCard(overview),
    ),
  ]
}
