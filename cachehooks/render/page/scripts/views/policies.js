// #policies: all of them, compared.

const hasEffect = ({ saving }) =>
  !saving || Math.max(Math.abs(saving.saved_usd), Math.abs(saving.added_usd)) >= HALF_A_CENT
const savingColour = usd => (usd < 0 ? 'miss' : 'saved')

function policyCell(policy) {
  const badges = [policy.is_recommended && el('span.badge', 'Recommended'), policy.is_on && el('span.badge', 'On')]
  return twoLines([policyLink(policy), ' ', el('code', policy.name), badges], policy.explanation)
}

function policyTable(name, policies) {
  const isCompared = Boolean(policies[0].saving)
  const saved = policy => policy.saving.saved_usd
  const most = largest(block('policies').policies.map(policy => Math.abs(policy.saving?.saved_usd ?? 0)))
  const savesCell = policy =>
    hasEffect(policy)
      ? sizedFigure(money(saved(policy)), Math.abs(saved(policy)) / most, savingColour(saved(policy)))
      : el('small', 'no effect')
  const ifEffect = column => ({ ...column, cell: policy => hasEffect(policy) && column.cell(policy) })
  const show = table({
    name,
    sort: isCompared ? '-saves' : 'name',
    length: policies.length,
    columns: [
      { key: 'name', title: 'Policy', kind: 'main', order: policy => policy.title, cell: policyCell },
      isCompared &&
        !policies[0].upper_bound && [
          ifEffect(figureColumn('compactions', 'Compactions', policy => policy.saving.compactions, whole, 'large')),
          ifEffect(figureColumn('adds', 'Beyond the client', policy => policy.saving.added_usd, money, 'medium')),
        ],
      isCompared && { key: 'saves', title: 'Saves', kind: 'figure.cost', order: saved, cell: savesCell },
    ],
  })
  return show({ rows: policies })
}

function savingsCard(savings) {
  const most = largest(savings.map(saving => Math.abs(saving.saved_usd)))
  const session = ({ id }) => twoLines(anchor({ session: id }, el('span.id', shortId(id))), sessionOf(id).project)
  const saves = ({ saved_usd: usd }) => sizedFigure(money(usd), Math.abs(usd) / most, savingColour(usd))
  const show = table({
    name: 'savings',
    sort: '-saves',
    columns: [
      { key: 'name', title: 'Session', kind: 'main', cell: session },
      figureColumn('compactions', 'Compactions', saving => saving.compactions, whole, 'medium'),
      figureColumn('cost', 'Would cost', saving => saving.usd, money),
      { key: 'saves', title: 'Saves', kind: 'figure.cost', order: saving => saving.saved_usd, cell: saves },
      figureColumn('share', 'Share', saving => saving.saved_share, percent, 'medium'),
    ],
  })
  return savings.length > 0 && card({ id: 'savings', title: `${replayLabel()}, by session` }, show({ rows: savings }))
}

function policiesView() {
  const { conclusion, client, policies, recommendation, side_effects: sideEffects, sessions, notes } = block('policies')
  const feasible = policies.filter(policy => !policy.upper_bound)
  const details =
    recommendation && el('div.halves.details', el('div', settingLines(recommendation)), points(sideEffects))
  const bounds = policies.filter(policy => policy.upper_bound)
  const note = recommendation && 'Savings are against the bill as recorded. They overlap, so they do not add up.'
  return [
    heading({ title: 'What each policy would have saved', facts: `${conclusion} ${client}` }),
    recommendationCard(null, details),
    card({ id: 'policies', title: 'Each policy alone', note }, policyTable('policies', feasible)),
    savingsCard(sessions),
    recommendation &&
      card({ id: 'bounds', title: 'Upper bounds, which no setting achieves' }, policyTable('bounds', bounds)),
    notes.length > 0 && card({ id: 'assumptions', title: 'Assumptions' }, points(notes)),
  ]
}
