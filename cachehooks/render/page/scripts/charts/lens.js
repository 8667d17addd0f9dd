// What all of a thread's charts share: the calls in view, the chosen call, and the one under the pointer.

const FEWEST_IN_VIEW = 5
const clamp = (value, least, most) => Math.min(most, Math.max(least, value))

class Lens {
  constructor(count, chosen) {
    const [first, last] = (route().get('zoom') ?? '').split('-').map(Number)
    Object.assign(this, { count, pointed: null, listeners: { zoom: [], call: [] } })
    this.chosen = clamp(Math.round(chosen), 1, count)
    this.frame(first || 1, last || count)
  }

  get call() {
    return this.pointed ?? this.chosen
  }
  get size() {
    return this.last - this.first + 1
  }

  on(change, listener) {
    this.listeners[change].push(listener)
  }
  tell(change) {
    this.listeners[change].forEach(listener => listener())
  }
  shows(call) {
    return call >= this.first && call <= this.last
  }

  // Call n spans n - 0.5 to n + 0.5. A share runs from 0 at a chart's left edge to 1 at its right.
  shareOf(position) {
    return (position - this.first + 0.5) / this.size
  }
  callAt(share) {
    return clamp(this.first + Math.floor(share * this.size), this.first, this.last)
  }

  frame(first, last) {
    const size = Math.min(this.count, Math.max(FEWEST_IN_VIEW, Math.round(last - first + 1)))
    this.first = clamp(Math.round((first + last - size + 1) / 2), 1, this.count - size + 1)
    this.last = this.first + size - 1
  }

  zoomTo(first, last) {
    this.frame(first, last)
    keepChoices({ zoom: this.size < this.count ? `${this.first}-${this.last}` : null })
    this.tell('zoom')
    this.tell('call')
  }

  zoomBy(factor) {
    const middle = this.shows(this.chosen) ? this.chosen : (this.first + this.last) / 2
    const reach = (this.size / factor - 1) / 2
    this.zoomTo(middle - reach, middle + reach)
  }

  reset() {
    this.zoomTo(1, this.count)
  }

  point(call) {
    this.pointed = call
    this.tell('call')
  }

  choose(call) {
    this.chosen = clamp(call, 1, this.count)
    const beyond = this.chosen - clamp(this.chosen, this.first, this.last)
    if (beyond) this.zoomTo(this.first + beyond, this.last + beyond)
    keepChoices({ call: this.chosen, miss: null })
    this.point(null)
  }
}
