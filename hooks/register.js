// The bridge to the client's hooks-module API. Python decides and words everything; this file carries it out.
// When Python cannot answer, each handler leaves the event to the client, except that no marked /compact may run.

const MARKER = 'cachehooks: '
const COMMAND = '/cachehooks:'
const NOT_NOW = 'cachehooks left the history alone.'
const TURN_ENDS_WITHIN_MS = 20
const REDRAWN_WITHIN_MS = 500
const LOWERED_AT_MOST_MS = 5000

const outlookPaths = {} // by session id
let reachesPython = false
let origin = ''
let expiryAtLastReply
let runningOrder
let entrypoint
let clientPid
let greeting
let stopping // the last turn's Stop, while Python is at it
let lowered // while the window is lowered: the order, the value before, and what waits for its return
const watches = {} // by agent id; that of the main thread is empty
const queue = []
let wake = () => {}

async function ask($, name, fields, timeoutMs = 30_000) {
  try {
    const env = await $.process.hookEnv()
    const python = (await $.fs.read(`${env.CLAUDE_PLUGIN_DATA}/python`)).trim()
    const id = await $.session.id()
    const stdin = JSON.stringify({ session_id: id, ...fields, hook_event_name: name, cachehooks_bridge: origin })
    const argv = [python, '-I', '-S', `${env.CLAUDE_PLUGIN_ROOT}/hooks/main.py`]
    const reply = JSON.parse((await $.process.run(argv, { env, stdin, timeoutMs })).stdout)
    outlookPaths[fields?.session_id ?? id] = reply.outlook
    reachesPython = true
    return reply
  } catch {
    reachesPython = false
    return {}
  }
}

// A tagged hook leaves out what this module shows, so a client whose API cannot reach Python must not tag.
function tagged(e) {
  return reachesPython ? { ...e, cachehooks_bridge: origin } : e
}

async function isUnattended($) {
  entrypoint ??= (await $.env.get('CLAUDE_CODE_ENTRYPOINT')) ?? ''
  return entrypoint.startsWith('sdk')
}

// Tells the launchers that this hook, or with "all" any hook, has no need of Python.
async function spared($, what, e, next) {
  try {
    clientPid ??= (await $.process.hookEnv()).CLAUDE_PID
    await $.env.set('CACHEHOOKS_SPARED', `${what} ${clientPid}`)
  } catch {
    return next({ ...e, cachehooks_spared: true })
  }
  try {
    return await next({ ...e, cachehooks_spared: true })
  } finally {
    await $.env.set('CACHEHOOKS_SPARED', undefined)
  }
}

function carryOut($, effects = []) {
  for (const effect of effects) {
    if (effect.log) $.ui.log(effect.log)
    else queue.push(effect)
  }
  wake()
}

// The client puts a dropped prompt back only into an empty box, so this waits for that.
async function append($, text) {
  for (let tries = 0; tries < 20 && !(await $.prompt.read()).text; tries++) await $.clock.sleep(50)
  await $.prompt.fill({ text: `\n${text}`, mode: 'append' })
}

// A completion keeps the session's own cache marks and caps the output. Clients without it can only fork.
function ping($, prompt) {
  return $.model
    .complete({ from: {}, prompt, maxTokens: 1 })
    .catch(() => $.model.fork({ prompt }))
    .then(result => ({ ...result, failed: !result.usage || ['api-error', 'aborted'].includes(result.reason) }))
    .catch(() => ({ failed: true }))
}

async function report($, order, { usage, failed }) {
  const { effects = [] } = await ask($, 'BridgeSpent', { order, usage, failed })
  $.clock.after(REDRAWN_WITHIN_MS, () => carryOut($, effects)) // or a compaction's own rows would scroll it away
}

// The client refuses $.command.run from inside another event, so one loop, started with the session, does the rest.
async function work($) {
  // Under some hosts this module loads only after SessionStart.
  if (!(await isUnattended($))) await (greeting ??= ask($, 'BridgeHello'))
  for (;;) {
    if (!queue.length) await new Promise(resolve => (wake = resolve))
    const effect = queue.shift() ?? {}
    try {
      if (effect.suggest) await $.prompt.suggest({ text: effect.suggest })
      if (effect.append) await append($, effect.append)
      if (effect.ping) await report($, effect.order, await ping($, effect.ping))
      if (effect.compact) {
        runningOrder = effect.order
        await $.command.run({ command: 'compact', args: effect.compact })
      }
    } catch (error) {
      $.ui.log(String(error), { to: 'debug' })
    }
    runningOrder = undefined
  }
}

async function readOutlook($) {
  return JSON.parse(await $.fs.read(outlookPaths[await $.session.id()]))
}

// Spares the start of Python on the usual prompt. If the outlook is stale, the ordinary hook still holds.
async function mayBeHeld($) {
  try {
    const hold = (await readOutlook($)).phases.find(phase => phase.hold)
    return hold && hold.start <= (await $.clock.now()) / 1000
  } catch {
    return true
  }
}

// How far the client's own deadline has moved since the last reply, in seconds.
async function renewedAfter($) {
  const { promptCache } = await $.session.usage().catch(() => ({}))
  return Math.max(0, (promptCache?.expiresAt - expiryAtLastReply) / 1000) || 0
}

async function onPrompt($, e, next) {
  origin = e.origin?.kind ?? ''
  await stopping
  if (e.turnId || e.text.startsWith(COMMAND) || (await isUnattended($)) || !(await mayBeHeld($))) return next(e)
  const { dialog } = await ask($, 'BridgePrompt', { prompt: e.text.slice(0, 100), renewed_after: await renewedAfter($) })
  if (!dialog) return next(e)
  const options = dialog.choices.map(choice => choice.label)
  const answer = await $.ui.ask(dialog.question, { header: dialog.header, options }).catch(() => '')
  if (answer && !options.includes(answer)) {
    carryOut($, [{ append: answer }])
    return { drop: dialog.typed }
  }
  const choice = dialog.choices[options.indexOf(answer)] ?? dialog.choices.at(-1)
  if (!choice.drop) return next(e)
  carryOut($, choice.effects)
  return { drop: choice.drop }
}

async function onPromptHook($, e, next) {
  const isIdle = !e.prompt.trimStart().startsWith(COMMAND) && (await isUnattended($))
  return isIdle ? spared($, 'all', e, next) : next(tagged(e))
}

async function onStop($, e, next) {
  await withOwnWindow($, e, () => {})
  if (await isUnattended($)) return spared($, 'all', e, next)
  if (!reachesPython) return next(e)
  const result = await spared($, 'Stop', e, next)
  stopping = $.clock
    .sleep(TURN_ENDS_WITHIN_MS) // starting a process holds the client up
    .then(() => ask($, 'BridgeStop', { ...e, last_assistant_message: '' }))
    .then(reply => carryOut($, reply.effects))
  return result
}

async function onCommand($, e, next) {
  const wanted = e.command === 'cachehooks:context' ? { breakdown: 'summary' } : {} // a summary sends no request
  const usage = await $.session.usage(wanted).catch(() => ({}))
  const fields = { prompt: `/${e.command} ${e.args}`, usage, ...e.presentation }
  const { effects } = await ask($, 'BridgeCommand', fields, 120_000)
  if (!effects) return next(e)
  carryOut($, effects)
  return {} // an answer with text would put the command into the next request
}

// The client lets nothing compact in mid-turn but its own threshold, so the window is lowered until it has looked.
async function lowerWindow($, { window, order }) {
  const mine = (lowered = { order, before: await $.env.get('CLAUDE_CODE_AUTO_COMPACT_WINDOW') })
  mine.restored = new Promise(resolve => (mine.release = resolve))
  $.clock.after(LOWERED_AT_MOST_MS, () => lowered === mine && restoreWindow($))
  await $.env.set('CLAUDE_CODE_AUTO_COMPACT_WINDOW', String(window))
}

async function restoreWindow($) {
  const { order, before, release } = lowered
  lowered = undefined
  await $.env.set('CLAUDE_CODE_AUTO_COMPACT_WINDOW', before).finally(release)
  return order
}

// A child process would inherit the lowered window. If the loop that it was lowered for is here, it went unheeded.
async function withOwnWindow($, e, next) {
  if (lowered) await (lowered.order.agent === (e.agentId ?? e.agent_id ?? '') ? restoreWindow($) : lowered.restored)
  return next(e)
}

async function onToolsAnswered($, e, next) {
  const result = await next(e)
  const agent = e.agent_id ?? ''
  if (!(agent in watches)) {
    if (!outlookPaths[e.session_id]) {
      greeting ??= ask($, 'BridgeHello') // an unattended run has not asked yet, and need not wait
      return result
    }
    watches[agent] = (await readOutlook($).catch(() => ({}))).watch
  }
  const watch = watches[agent]
  if (!watch) return result
  const context = agent ? 0 : (await $.session.usage()).context.tokens
  if (--watch.calls > 0 && !(context >= watch.context)) return result
  const reply = await ask($, 'BridgeTurn', { agent, last_tool: e.tool_calls.at(-1).tool_use_id })
  watches[agent] = reply.watch
  if (reply.lower && !lowered) await lowerWindow($, reply.lower)
  return result
}

async function onCompact($, e, next) {
  const agent = e.agentId ?? ''
  const isMarked = e.instructions?.startsWith(MARKER)
  if (lowered && (e.trigger !== 'auto' || lowered.order.agent !== agent)) return { skip: NOT_NOW }
  if (e.trigger === 'precompute') return next(e)
  const order = lowered ? await restoreWindow($) : isMarked ? runningOrder : null
  const reply = await ask($, 'BridgeCompact', { order, agent, rows: e.messages.map(message => message.handle) })
  if (order !== null && !reply.replace && !reply.summarise) return { skip: reply.skip ?? NOT_NOW }
  if (reply.replace) {
    watches[agent] &&= reply.watch
    const kept = e.messages.filter(message => !reply.remove.includes(message.handle))
    return { messages: kept.map(message => reply.replace[message.handle] ?? message) }
  }
  let result
  try {
    result = await next(isMarked ? { ...e, instructions: '' } : e)
  } finally {
    if (order) await report($, order, { usage: result?.usage, failed: !result?.messages })
  }
  if (result.messages) watches[agent] &&= reply.watch
  if (!(result.messages && reply.words)) return result
  const [summary, ...kept] = result.messages
  return { ...result, messages: [summary, { role: 'user', text: reply.words, toolUses: [] }, ...kept] }
}

async function onLoad($, e, next) {
  const result = await next(e)
  const rewound = next.event === 'session.load' && e.messages && !result.skip
  if (rewound) await ask($, 'BridgeRewind', { last_row: e.messages.at(-1)?.handle ?? '' })
  return result
}

// The channel that took the notification, or why none did. Python falls back on its own where it has to.
async function channelOf($, { text, title }) {
  try {
    const result = await $.ui.notify(text, { title })
    return result.channel ?? result.reason
  } catch {
    return ''
  }
}

async function onFileChanged($, e, next) {
  const { effects, notify } = await ask($, 'BridgeTick', { file_path: e.file_path })
  carryOut($, effects)
  return next(tagged({ ...e, cachehooks_channel: notify ? await channelOf($, notify) : '' }))
}

export function register(on) {
  on('session.start', ($, e, next) => {
    $.clock.after(0, () => work($))
    return next(e)
  })
  on('classic.SessionStart', async ($, e, next) => {
    greeting = (await isUnattended($)) ? undefined : ask($, 'BridgeHello', { session_id: e.session_id })
    await greeting
    return next({ ...e, cachehooks_model: await $.session.model().catch(() => '') }) // a resume's hook gets none
  })
  on('session.measure', ($, e, next) => {
    if (e.changed.includes('context')) expiryAtLastReply = e.promptCache?.expiresAt
    return next(e)
  })
  on('classic.UserPromptSubmit', onPromptHook)
  on('classic.SessionEnd', async ($, e, next) => ((await isUnattended($)) ? spared($, 'all', e, next) : next(e)))
  on('classic.FileChanged', onFileChanged)
  on('classic.PostToolBatch', onToolsAnswered)
  on('classic.Stop', onStop)
  on('tool.call', withOwnWindow)
  on('turn.complete', ($, e, next) => {
    delete watches[e.agentId ?? '']
    return withOwnWindow($, e, next)
  })
  on('prompt.submit', onPrompt)
  on('session.*', { id: /./ }, onLoad) // naming session.load would make 2.1.330 reject the whole module
  on('command.run', { command: /^cachehooks:/ }, onCommand)
  on('session.compact', onCompact).catch(($, e, next) =>
    e.instructions?.startsWith(MARKER) && !next.called ? { skip: e.instructions } : next(e),
  )
}
