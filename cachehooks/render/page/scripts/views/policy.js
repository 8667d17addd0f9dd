// #policy=NAME: what one policy does and would have saved, and how to turn it on.

function savingTiles({ saving, upper_bound: isBound }) {
  const tone = saving.saved_usd < 0 ? 'bad' : 'good'
  return tiles(
    { label: 'Saves', value: money(saving.saved_usd), note: `${percent(saving.saved_share)} of the bill`, tone },
    !isBound && {
      label: 'Beyond the client',
      value: money(saving.added_usd),
      note: 'on top of what today’s client does',
    },
    !isBound && {
      label: 'Compactions',
      value: whole(saving.compactions),
      note: `${whole(saving.compactions_mid_turn)} in mid-turn`,
    },
  )
}

function policyView(name) {
  const { policies, conclusion } = block('policies')
  const policy = policies.find(policy => policy.name === name)
  if (!policy) return notFound(`policy “${name}”`, { policies: '' }, 'See the policies.')
  const howTo = policy.upper_bound
    ? el('p', 'No setting does this: it takes hindsight, or a change in the client.')
    : [policy.is_on && el('p', el('b.good', 'This is already on.')), settingLines(policy)]
  return [
    heading({
      trail: [anchor({ policies: '' }, 'Policies'), ' / ', el('span.id', name)],
      title: policy.title,
      facts: policy.explanation,
    }),
    policy.saving ? savingTiles(policy) : el('p', conclusion),
    cardRow(
      card({ id: 'turn-on', title: 'To turn it on' }, howTo),
      policy.side_effects.length > 0 && card({ title: 'What else it changes' }, points(policy.side_effects)),
    ),
    policy.is_recommended && recommendationCard(),
  ]
}
