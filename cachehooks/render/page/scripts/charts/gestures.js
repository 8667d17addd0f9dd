// Turns the mouse, fingers and keys on a chart into changes of its Lens.

const DRAG_PIXELS = 8
const SNAP_PIXELS = 7

// A tap chooses a call, a drag zooms to what it covers, and two fingers pinch and pan.
function followPointers(area, lens, markedCalls) {
  const selection = area.appendChild(el('div.selection', { hidden: '' }))
  const pointers = new Map() // id: { from, to }, as shares of the width
  let pinched = null // the calls in view when the second finger came down

  const shareAt = event => clamp((event.clientX - area.getBoundingClientRect().left) / area.clientWidth, 0, 1)
  const isDrag = ({ from, to }) => Math.abs(to - from) * area.clientWidth > DRAG_PIXELS

  // Among hundreds of calls one is narrower than a pixel, and those with a mark are what people aim at.
  function callNear(share) {
    const pixelsTo = call => Math.abs(lens.shareOf(call) - share) * area.clientWidth
    const near = markedCalls.filter(call => lens.shows(call) && pixelsTo(call) <= SNAP_PIXELS)
    return near.sort((a, b) => pixelsTo(a) - pixelsTo(b))[0] ?? lens.callAt(share)
  }

  function pinch([a, b]) {
    const size = (pinched.size * Math.abs(a.from - b.from)) / Math.max(0.01, Math.abs(a.to - b.to))
    const first = pinched.first + (pinched.size * (a.from + b.from)) / 2 - (size * (a.to + b.to)) / 2
    lens.zoomTo(first, first + size - 1)
  }

  function release(event) {
    pointers.delete(event.pointerId)
    selection.hidden = true
    if (!pointers.size) pinched = null
  }

  area.onpointerdown = event => {
    if (event.button) return
    area.setPointerCapture(event.pointerId)
    pointers.set(event.pointerId, { from: shareAt(event), to: shareAt(event) })
    if (pointers.size !== 2) return
    pointers.forEach(pointer => (pointer.from = pointer.to))
    pinched = { first: lens.first, size: lens.size }
    selection.hidden = true
  }
  area.onpointermove = event => {
    const pointer = pointers.get(event.pointerId)
    if (!pointer) return lens.point(callNear(shareAt(event)))
    pointer.to = shareAt(event)
    if (pinched) return pointers.size === 2 && pinch([...pointers.values()])
    selection.hidden = !isDrag(pointer)
    selection.style.left = `${100 * Math.min(pointer.from, pointer.to)}%`
    selection.style.width = `${100 * Math.abs(pointer.to - pointer.from)}%`
  }
  area.onpointerup = event => {
    const pointer = pinched ? null : pointers.get(event.pointerId)
    release(event)
    if (!pointer) return
    if (!isDrag(pointer)) return lens.choose(callNear(pointer.to))
    lens.zoomTo(lens.callAt(Math.min(pointer.from, pointer.to)), lens.callAt(Math.max(pointer.from, pointer.to)))
  }
  area.onpointercancel = release
  area.onpointerleave = () => lens.point(null)
  area.ondblclick = () => lens.reset()
}

function followKeys(node, lens, missedCalls) {
  const page = () => Math.ceil(lens.size / 10)
  const actions = {
    ArrowLeft: () => lens.choose(lens.chosen - 1),
    ArrowRight: () => lens.choose(lens.chosen + 1),
    PageUp: () => lens.choose(lens.chosen + page()),
    PageDown: () => lens.choose(lens.chosen - page()),
    Home: () => lens.choose(1),
    End: () => lens.choose(lens.count),
    n: () => lens.choose(missedCalls.find(call => call > lens.chosen) ?? lens.chosen),
    p: () => lens.choose(missedCalls.findLast(call => call < lens.chosen) ?? lens.chosen),
    '+': () => lens.zoomBy(2),
    '=': () => lens.zoomBy(2),
    '-': () => lens.zoomBy(0.5),
    0: () => lens.reset(),
  }
  node.onkeydown = event => {
    if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return
    event.preventDefault()
    actions[event.key]()
  }
}
