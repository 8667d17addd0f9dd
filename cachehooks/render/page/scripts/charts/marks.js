// The marks over a thread's charts. Each function gives those in view, for a chart `width` pixels wide.

const LABEL_PIXELS_PER_LETTER = 6.5
const LABEL_PADDING = 12
const [DOT_COLUMNS, DOT_ROWS] = [100, 25]

function markAt(kind, lens, position, attributes = {}) {
  return el(kind, { ...attributes, style: `left: ${100 * lens.shareOf(position)}%; ${attributes.style ?? ''}` })
}

// Gaps come longest first, so the long ones get their labels and the short ones what room is left.
function gapMarks(gaps, lens, width) {
  const [taken, ticked] = [[], new Set()]
  return gaps
    .filter(gap => lens.shows(gap.call))
    .map(gap => {
      const pixel = Math.round((lens.shareOf(gap.call) * width) / 2)
      if (ticked.has(pixel)) return null
      ticked.add(pixel)
      const half = (gap.text.length * LABEL_PIXELS_PER_LETTER + LABEL_PADDING) / 2
      const middle = clamp(lens.shareOf(gap.call - 0.5) * width, half - LABEL_PADDING, width - half + LABEL_PADDING / 2)
      const fits = taken.every(other => Math.abs(other.middle - middle) >= other.half + half)
      if (fits) taken.push({ middle, half })
      return [
        markAt(fits ? 'i.gap.labelled' : 'i.gap', lens, gap.call - 0.5),
        fits && el('span.gap-label', { style: `left: ${middle}px` }, gap.text),
      ]
    })
}

// `heightAt` gives a call's height as a share of the chart's. Dots that would cover each other become one.
function dotMarks(kind, calls, lens, heightAt) {
  const cells = new Map()
  for (const call of calls.filter(call => lens.shows(call))) {
    const cell = `${Math.round(lens.shareOf(call) * DOT_COLUMNS)} ${Math.round(heightAt(call) * DOT_ROWS)}`
    if (!cells.has(cell)) cells.set(cell, { call, count: 0 })
    cells.get(cell).count += 1
  }
  return [...cells.values()].map(({ call, count }) =>
    markAt(`i.dot.${kind}`, lens, call, { style: `bottom: ${100 * heightAt(call)}%`, 'data-count': count }),
  )
}
