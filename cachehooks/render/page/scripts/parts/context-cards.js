// The context in brief: the way into #context from the overview, a day, a project or a session.

const kindLabel = kind => block('overview').kind_labels[kind]
const kindColour = kind => `kind-${kind}`

function kindBars(kinds) {
  return bars(
    kinds.map(kind => ({
      label: kindLabel(kind.name),
      size: kind.share,
      figure: moneyOrTokens(kind.usd, kind.tokens),
      note: percent(kind.share),
      colour: kindColour(kind.name),
    })),
  )
}

function contextCard(key, target) {
  const figures = block(key)
  return (
    figures &&
    card(
      { id: 'kinds', title: 'What filled the context', aside: moreLink(target, 'Details') },
      kindBars(figures.kinds.slice(0, RANKED)),
    )
  )
}

function toolsCard(key, target) {
  const tools = block(key)?.rankings.find(ranking => ranking.noun === 'tool')
  return (
    tools &&
    card(
      { id: 'tools', title: 'Dearest tools to carry', aside: moreLink(target, 'Details') },
      bars(
        tools.rows.slice(0, RANKED).map(tool => ({
          label: tool.name,
          size: tool.share,
          figure: moneyOrTokens(tool.usd, tool.tokens),
          note: counted(tool.count, 'use'),
        })),
      ),
    )
  )
}
