// What whatif recommends, what it would have saved, and how to turn it on.

const recommendedPolicies = () => block('policies').policies.filter(policy => policy.is_recommended)
const policyLink = policy => anchor({ policy: policy.name }, policy.title)
const replayLabel = () => (recommendedPolicies().length ? 'Under the recommendation' : 'On today’s client')

function settingLines({ config_toml: config, client_settings: client }) {
  return [
    config.length > 0 && [el('p.note', 'In cachehooks’ config.toml:'), copyable(config.join('\n'))],
    client.length > 0 && [el('p.note', 'In Claude Code’s settings.json:'), copyable(client.join(',\n'))],
  ]
}

function applyCommand() {
  if (recommendedPolicies().every(policy => policy.is_on)) return el('p', el('b.good', 'This is already on.'))
  const note =
    'Or `/cachehooks:apply` in a session. It goes by all of your own history, and first shows what will change.'
  return [copyable('cachehooks apply'), el('p.note', prose(note))]
}

function billBars(figures) {
  const row = (label, usd, colour) => ({ label, size: usd, figure: money(usd), colour })
  return bars(
    present([
      row('As recorded', figures.recorded_usd, 'accent'),
      figures.client && row('On today’s client, with its defaults', figures.client_usd, 'input'),
      row('Under the recommendation', figures.recommended_usd, 'saved'),
    ]),
  )
}

function recommendationCard(aside, ...details) {
  const figures = block('policies')
  const policies = recommendedPolicies()
  if (!policies.length) return null
  const { saved_usd: saved, saved_share: share } = figures.recommendation
  return card(
    { id: 'recommendation', title: 'Recommendation', aside },
    el(
      'div.halves',
      el(
        'div',
        el('p.verdict', el('b.good', `${money(saved)} less`), ` ${percent(share)} of the bill`),
        el(
          'ul.checks',
          policies.map(policy => el('li', policyLink(policy))),
        ),
        figures.upgrade && el('p.note', prose(figures.upgrade)),
        applyCommand(),
      ),
      billBars(figures),
    ),
    details,
  )
}
