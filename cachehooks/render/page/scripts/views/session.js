// #session=ID, with its thread, call or miss.

// { thread, call } for each miss of a session, by its id.
function missPlaces(timelines) {
  return new Map(timelines.flatMap(({ misses }, thread) => misses.map(({ id, call }) => [id, { thread, call }])))
}

function sessionHeading(id, { slice, span }) {
  const links = dimension =>
    slice.parts[dimension].filter(part => part.name).map(part => anchor({ [dimension]: part.name }, part.name))
  return heading({
    trail: [anchor({ sessions: '' }, 'Sessions'), ' / ', el('span.id', id)],
    title: `Session ${shortId(id)}`,
    facts: joined(links('project'), links('label'), span, links('model')),
  })
}

function savingTile({ usd, saved_usd: saved, saved_share: share, compactions }) {
  const change =
    Math.abs(saved) < HALF_A_CENT ? 'no change' : `${percent(Math.abs(share))} ${saved > 0 ? 'less' : 'more'}`
  const note = joined(change, compactions > 0 && counted(compactions, 'compaction'))
  return { label: replayLabel(), value: money(usd), note, tone: saved >= HALF_A_CENT ? 'good' : '' }
}

function sessionTiles({ slice, timelines, saving, peak_context: peak }) {
  const subagents = timelines.filter(timeline => !timeline.is_main).length
  const company = subagents ? `with ${counted(subagents, 'subagent')}` : `on ${counted(slice.parts.day.length, 'day')}`
  return tiles(
    costTile(slice.total),
    saving && savingTile(saving),
    missTile(slice.total),
    { label: 'Calls', value: whole(slice.total.calls), note: company },
    { label: 'Largest context', value: tokens(peak), note: 'tokens in one call' },
  )
}

function sessionView(wanted, choices) {
  const starting = () => block('sessions').filter(session => session.id.startsWith(wanted.toLowerCase()))
  const matches = sessionOf(wanted) ? [sessionOf(wanted)] : starting()
  if (!matches.length) return notFound(`session “${wanted}”`, { sessions: '' }, 'See the sessions.')
  if (matches.length > 1) return sessionsStartingWith(wanted, matches)
  const { id } = matches[0]
  const detail = block(`session=${id}`)
  const { slice, timelines } = detail
  const places = missPlaces(timelines)
  const place = places.get(choices.get('miss')) ?? {
    thread: Number(choices.get('thread')),
    call: Number(choices.get('call')),
  }
  const index = timelines[place.thread] ? place.thread : 0
  const thread = unpackThread(timelines[index], place.call || timelines[index].dearest_call)
  const placeOf = miss => `${timelines[places.get(miss.id).thread].name}, call ${places.get(miss.id).call}`
  if (index) keepChoices({ thread: index })
  return [
    sessionHeading(id, detail),
    sessionTiles(detail),
    timelineCard(thread, threadChooser(id, timelines, index)),
    slice.misses.length > 0 && card({ id: 'misses', title: 'Misses' }, missTable(missesIn(slice), { placeOf })),
    cardRow([contextCard, toolsCard].map(make => make(`context:session=${id}`, { context: '', session: id }))),
    classesCard(slice),
    cardRow(['day', 'model', 'threads'].map(dimension => partsCard(slice, dimension))),
    card(
      { id: 'calls', title: timelines.length > 1 ? `Calls: ${thread.name.toLowerCase()}` : 'Calls' },
      callTable(thread, { session: id, thread: index || null }),
    ),
    detail.next_turns && el('p.note', detail.next_turns),
  ]
}
