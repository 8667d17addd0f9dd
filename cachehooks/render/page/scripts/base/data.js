// Reads the blocks of figures that Python put in the page. figures.py gives their shapes.

const findBlocks = () =>
  new Map([...document.querySelectorAll('script[data-key]')].map(node => [node.dataset.key, node]))
let blockElements = findBlocks()

// Single sessions' blocks follow this script in the file, so they may not have been read yet.
const isReading = () => document.readyState === 'loading'
document.addEventListener('readystatechange', () => (blockElements = findBlocks()), { once: true })

const shapes = JSON.parse(blockElements.get('shapes').textContent)

// Gives a struct back the names that packing.py took off.
function unpacked(_, value) {
  const tag = value?.constructor === Object && Object.keys(value)[0]
  if (!tag || tag[0] !== '#') return value
  return Object.fromEntries(shapes[tag].map((name, index) => [name, value[tag][index]]))
}

function remembering(make) {
  const made = new Map()
  return key => (made.has(key) ? made : made.set(key, make(key))).get(key)
}

const block = remembering(key => JSON.parse(blockElements.get(key)?.textContent ?? 'null', unpacked))
const rowsById = remembering(key => new Map(block(key).map(row => [row.id, row])))
const sessionOf = id => rowsById('sessions').get(id)
const missOf = id => rowsById('misses').get(id)
const missesIn = slice => slice.misses.map(place => block('misses')[place])
const largest = values => values.reduce((most, value) => Math.max(most, value ?? 0), 0)

function runningTotals(steps) {
  let total = 0
  return steps.map(step => (total += step))
}
