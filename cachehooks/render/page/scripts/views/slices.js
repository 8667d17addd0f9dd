// #day=, #project=, #model=, #label= and #threads=, and the list of each kind, such as #days.

function neighbouringDays(day) {
  const days = datedParts(block('all')).map(part => part.name)
  const [before, after] = [days.findLast(other => other < day), days.find(other => other > day)]
  return [before && anchor({ day: before }, `‹ ${before}`), after && anchor({ day: after }, `${after} ›`)]
}

function sliceView(dimension, name) {
  const { many, list } = DIMENSIONS[dimension]
  const slice = block(`${dimension}=${name}`)
  const isDay = dimension === 'day'
  const top = { trail: anchor({ [list]: '' }, many), actions: isDay && isDate(name) && neighbouringDays(name) }
  if (!slice)
    return [heading({ ...top, title: 'No calls' }), el('p', `This report has no call for the ${dimension} “${name}”.`)]
  const { total, parts, causes } = slice
  const others = ['label', 'project', 'model', 'threads'].filter(other => other !== dimension)
  return [
    heading({ ...top, title: isDay ? longDay(name) : name }),
    tiles(
      costTile(total),
      missTile(total),
      { label: 'Sessions', value: whole(parts.session.length), note: `in ${counted(parts.project.length, 'project')}` },
      { label: 'Calls', value: whole(total.calls), note: `${tokenCount(total.read)} read` },
    ),
    isDay ? hoursCard(slice, name) : daysCard(slice),
    card(
      { id: 'sessions', title: 'Sessions', note: `Each row has only the calls of ${isDay ? 'this day' : name}.` },
      sessionTable(slice, parts.session),
    ),
    classesCard(slice),
    cardRow(
      contextCard(`context:${dimension}=${name}`, { context: '', [dimension]: name }),
      others.map(other => partsCard(slice, other)),
      causes.length > 0 && card({ id: 'causes', title: 'Misses by cause' }, causeBars(causes, { [dimension]: name })),
    ),
    total.misses > 0 && card({ id: 'misses', title: 'Misses' }, missTable(missesIn(slice))),
  ]
}

function listView(dimension) {
  const all = block('all')
  const { one, many } = DIMENSIONS[dimension]
  const parts = all.parts[dimension]
  const isDays = dimension === 'day'
  const nameCell = part => (part.name ? anchor(partTarget(dimension, part), part.name) : partName(part))
  const show = table({
    name: 'parts',
    sort: isDays ? '-name' : '-cost',
    length: 30,
    columns: [
      { key: 'name', title: one, kind: 'main', latestFirst: isDays, order: part => part.name, cell: nameCell },
      ...partColumns(all, largest(parts.map(part => part.share))),
    ],
  })
  return [
    heading({ trail: !isDays && anchor({}, 'Overview'), title: many }),
    isDays && daysCard(all),
    el('section.card', show({ rows: parts, total: totalCells('Total', all.total) })),
  ]
}
