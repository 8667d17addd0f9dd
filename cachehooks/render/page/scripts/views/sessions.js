// #sessions: all of them, with a filter.

function matchesSession(query, part) {
  const { id, project, label, days } = sessionOf(part.name)
  return hasEveryWord(query, id, project, label, days)
}

// A date among the words narrows each row to that day, so that the rows add up to the day.
function showSessions(results, query) {
  const day = query.split(/\s+/).find(word => block(`day=${word}`))
  const slice = block(day ? `day=${day}` : 'all')
  const parts = slice.parts.session.filter(part => matchesSession(query, part))
  fill(results, parts.length > 0 && sessionTable(slice, parts, 25))
  if (!parts.length) {
    return `No session matches “${query}”. Try a project, the start of an id, or a date like ${slice.parts.day[0].name}.`
  }
  if (!day) return query && `${whole(parts.length)} of ${counted(slice.parts.session.length, 'session')}`
  const dayCost = slice.total.usd != null && ` That day cost ${money(slice.total.usd)}.`
  return [`${counted(parts.length, 'session')}, with only the calls of `, anchor({ day }, day), '.', dayCost]
}

function sessionsView() {
  const { total, parts } = block('all')
  const results = el('div')
  const facts = joined(counted(parts.session.length, 'session'), counted(total.calls, 'call'), money(total.usd))
  return [
    heading({ title: 'Sessions', facts }),
    el(
      'section.card',
      searchBox('Filter sessions', 'Project, id or date', query => showSessions(results, query)),
      results,
    ),
  ]
}

function sessionsStartingWith(start, matches) {
  const all = block('all')
  const ids = new Set(matches.map(session => session.id))
  return [
    heading({ title: `${whole(ids.size)} sessions start with “${start}”` }),
    el(
      'section.card',
      sessionTable(
        all,
        all.parts.session.filter(part => ids.has(part.name)),
      ),
    ),
  ]
}
