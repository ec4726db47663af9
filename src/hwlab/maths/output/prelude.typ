// What hwlab's formulas need. Bare numbers are lengths in em of the text around the formula.
#show math.equation: set text(font: "STIX Two Math", weight: "regular", style: "normal")

// An equation with the words that a screen reader says for it. Without any, it is passed over.
#let texsaid(words, equation) = if words == "" { pdf.artifact(equation) } else { math.equation(alt: words, equation.body) }

#let texcolour(body, code) = text(fill: rgb(code), body)
#let texroundhand(body) = text(stylistic-set: 1, body)
#let texheavy(body) = context text(stroke: 0.03em + text.fill, body)
#let texfenced(body) = math.lr(body, size: 95%)
#let textallfenced(body) = math.lr(body, size: 100% - 0.5em)

#let texwords(words, mono: false, sans: false, bold: false, italic: false, capitals: false, size: 1) = box({
  set text(
    font: (if mono { "DejaVu Sans Mono" } else if sans { "STIX Two Math" } else { "STIXGeneral" }, "STIXGeneral"),
    size: size * if mono { 0.85em } else { 1em },
    weight: if bold { "bold" } else { "regular" },
    style: if italic { "italic" } else { "normal" },
    top-edge: "bounds",
    bottom-edge: "bounds",
    hyphenate: false,
    overhang: false,
  )
  let small(char) = if char == upper(char) { char } else { text(size: 0.8em, upper(char)) }
  // The boxes keep the spaces at either end.
  box() + if capitals { words.clusters().map(small).join() } else { words } + box()
})

// A box that is as tall and as deep as its ink, and reaches the baseline.
#let texink(body, width: auto) = box(width: width, {
  set text(top-edge: "bounds", bottom-edge: "bounds")
  set par(leading: 0pt, justify: false, hanging-indent: 0pt)
  set align(left)
  box() + body + box()
})

// The font sets the two parts of an inline fraction further apart than TeX does. Typst still keeps them off the rule.
#let texover(body) = box(baseline: 0.2em, texink(body))
#let texunder(body) = box(baseline: -0.27em, texink(body))
// The font tucks a subscript under the arm of a Y only if it is a little shorter than an i.
#let textucked(body) = box(inset: (top: -0.1em), texink(body))

#let texmeasure(body) = {
  let ink = texink(body)
  let size = measure(ink)
  let strut = 1000 * text.size
  let depth = measure(box(height: strut) + ink).height - strut
  (ink: ink, width: size.width, height: size.height - depth, depth: depth)
}

// Put what was measured with the start of its baseline at (x, y). The spare width keeps it on one line.
#let texput(part, x, y) = place(top + left, dx: x, dy: y - part.height, box(width: part.width + text.size, part.ink))

#let texframe(width, height, depth, body) = box(width: width, height: height + depth, baseline: depth, body)
#let texpen() = 0.05 * text.size + text.fill
#let texstroke(from, to) = place(top + left, line(start: from, end: to, stroke: texpen()))

// The body, with some of its dimensions taken to be zero.
#let texresized(body, wide: 1, tall: 1, deep: 1, shift: 0, seen: true) = context {
  let part = texmeasure(body)
  let ink = if seen { texput(part, shift * part.width, tall * part.height) }
  texframe(wide * part.width, tall * part.height, deep * part.depth, ink)
}
#let texphantom = texresized.with(seen: false)
#let texhphantom = texresized.with(seen: false, tall: 0, deep: 0)
#let texvphantom = texresized.with(seen: false, wide: 0)
#let texsmash = texresized.with(tall: 0, deep: 0)
#let texsmashtop = texresized.with(tall: 0)
#let texsmashbottom = texresized.with(deep: 0)
#let texllap = texresized.with(wide: 0, shift: -1)
#let texclap = texresized.with(wide: 0, shift: -0.5)
#let texrlap = texresized.with(wide: 0)

#let texrule(body, lift, width, height) = context {
  let em = text.size
  let above = calc.max(lift + height, 0)
  texframe(width * em, above * em, calc.max(-lift, 0) * em, if width > 0 and height > 0 {
    place(top + left, dy: (above - lift - height) * em, rect(width: width * em, height: height * em, fill: text.fill))
  })
}

#let texboxed(body) = context {
  let part = texmeasure(body)
  let (edge, pad) = (0.025 * text.size, 0.32 * text.size)
  texframe(part.width + 2 * pad, part.height + pad, part.depth + pad, {
    let (width, height) = (part.width + 2 * (pad - edge), part.height + part.depth + 2 * (pad - edge))
    place(top + left, dx: edge, dy: edge, rect(width: width, height: height, stroke: texpen()))
    texput(part, pad, part.height + pad)
  })
}

#let texraised(body, lift) = context {
  let part = texmeasure(body)
  let (height, depth) = (calc.max(part.height + lift * text.size, 0pt), calc.max(part.depth - lift * text.size, 0pt))
  texframe(part.width, height, depth, texput(part, 0pt, height - lift * text.size))
}

#let texwidened(body, width, share) = context {
  let part = texmeasure(body)
  let width = width * text.size
  texframe(width, part.height, part.depth, texput(part, share * (width - part.width), part.height))
}

// `frame` has the red, green and blue of a border, if there is one.
#let texshaded(body, red, green, blue, ..frame) = context {
  let part = texmeasure(body)
  let pad = 0.27 * text.size
  texframe(part.width + 2 * pad, part.height + pad, part.depth + pad, {
    let (edge, pen) = if frame.pos() == () { (0pt, none) } else { (0.025 * text.size, 0.05 * text.size + rgb(..frame)) }
    let inside = 100% - 2 * edge
    place(top + left, dx: edge, dy: edge, rect(width: inside, height: inside, fill: rgb(red, green, blue), stroke: pen))
    texput(part, pad, part.height + pad)
  })
}

#let texstruck(body, rising: false, falling: false) = context {
  let part = texmeasure(body)
  let pad = 0.1 * text.size
  let foot = part.height + part.depth + 2 * pad
  texframe(part.width, part.height + pad, part.depth + pad, {
    texput(part, 0pt, part.height + pad)
    if rising { texstroke((0pt, foot), (part.width, 0pt)) }
    if falling { texstroke((0pt, 0pt), (part.width, foot)) }
  })
}
#let texcancel = texstruck.with(rising: true)
#let texbcancel = texstruck.with(falling: true)
#let texxcancel = texstruck.with(rising: true, falling: true)

#let texsout(body) = context {
  let part = texmeasure(body)
  let y = part.height - 0.25 * text.size
  texframe(part.width, part.height, part.depth, texput(part, 0pt, part.height) + texstroke((0pt, y), (part.width, y)))
}

// The font's accent of this shape does not grow.
#let texunderarrow(body) = context {
  let part = texmeasure(body)
  let arrow = texmeasure(math.equation(math.stretch(sym.arrow.l.r, size: part.width)))
  texframe(part.width, part.height, part.depth + arrow.height, {
    texput(part, 0pt, part.height)
    texput(arrow, (part.width - arrow.width) / 2, part.height + part.depth + arrow.height + 0.05 * text.size)
  })
}

#let texvcenter(body) = context {
  let part = texmeasure(body)
  let (half, axis) = ((part.height + part.depth) / 2, 0.258 * text.size)
  texframe(part.width, half + axis, half - axis, texput(part, 0pt, part.height))
}

#let texnot(body) = context {
  let part = texmeasure(body)
  let pad = 0.15 * text.size
  let foot = part.height + part.depth + 2 * pad
  texframe(part.width, part.height + pad, part.depth + pad, {
    texput(part, 0pt, part.height + pad)
    texstroke((part.width / 2 - foot / 5, foot), (part.width / 2 + foot / 5, 0pt))
  })
}

// A fraction without its rule.
#let texatop(upper, lower, display, scale) = context {
  let em = scale * text.size
  let (upper, lower) = (texmeasure(upper), texmeasure(lower))
  let (rise, drop, gap) = if display { (0.68 * em, 0.69 * em, 0.3 * em) } else { (0.45 * em, 0.35 * em, 0.15 * em) }
  let lack = calc.max(0pt, gap - (rise + drop - upper.depth - lower.height))
  let width = calc.max(upper.width, lower.width)
  texframe(width, upper.height + rise + lack / 2, drop + lack / 2 + lower.depth, {
    texput(upper, (width - upper.width) / 2, upper.height)
    texput(lower, (width - lower.width) / 2, upper.height + rise + drop + lack)
  })
}

// Lay out rows and columns. Each row comes back with its height, depth and ink; the rows stack without gaps.
#let texrows(table) = {
  let struts = "struts" in table
  let em = text.size
  let cells = table.rows.map(row => row.map(texmeasure))
  let count = table.columns.len()
  let bars = table.at("bars", default: (0,) * (count + 1))
  let rules = table.at("rules", default: (0,) * (cells.len() + 1))
  let skips = table.at("skips", default: (0,) * cells.len())
  let staggered = "staggered" in table and cells.len() > 1
  let widths = range(count).map(at => {
    calc.max(0pt, ..cells.filter(row => row.len() > at).map(row => row.at(at).width))
  })
  // A drawing does not know its page, so displays spread over a width that every page has.
  let across = 36 * em
  let gaps = table.gaps
  if staggered {
    let ends = cells.first().first().width + cells.last().first().width
    widths = (calc.max(widths.first() + 2 * em, if "spread" in table { across - 4 * em } else { calc.min(ends, across) }),)
  } else if "spread" in table {
    let share = (across - widths.sum()) / em / (calc.ceil(count / 2) + 1)
    gaps = gaps.map(gap => if gap > 0 { calc.max(gap, share) } else { 0 })
  }

  let double = 0.2 * em // between the lines of || or of two \hline
  let (x, starts, uprights) = (0pt, (), ())
  for (at, gap) in gaps.enumerate() {
    let before = if at == 0 { 0 } else if at == count { gap } else { gap / 2 }
    uprights += range(bars.at(at)).map(bar => x + before * em + bar * double)
    x += gap * em + calc.max(bars.at(at) - 1, 0) * double
    starts.push(x)
    x += widths.at(at, default: 0pt)
  }

  let rows = cells.enumerate().map(((at, row)) => {
    let (first, last) = (at == 0, at == cells.len() - 1)
    let (over, under) = (rules.at(at), if last { rules.last() } else { 0 })
    let height = calc.max(..row.map(cell => cell.height))
    let depth = calc.max(..row.map(cell => cell.depth))
    let pad = table.clearance * em / 2
    if not first or over > 0 { height += pad }
    if not last or under > 0 { depth += pad }
    if not first or struts { height = calc.max(height, 0.7 * table.pitch * em) }
    if not last or struts { depth = calc.max(depth, 0.3 * table.pitch * em) }
    height += calc.max(over - 1, 0) * double
    depth += skips.at(at) * em + calc.max(under - 1, 0) * double
    let ink = {
      for (column, cell) in row.enumerate() {
        let side = if staggered and first { "l" } else if staggered and last { "r" } else { table.columns.at(column) }
        texput(cell, starts.at(column) + (l: 0, c: 0.5, r: 1).at(side) * (widths.at(column) - cell.width), height)
      }
      for upright in uprights { texstroke((upright, 0pt), (upright, height + depth)) }
      for y in range(over).map(rule => rule * double) + range(under).map(rule => height + depth - rule * double) {
        texstroke((0pt, y), (x, y))
      }
    }
    (height: height, depth: depth, ink: ink)
  })
  (width: x, rows: rows, total: rows.map(row => row.height + row.depth).sum())
}

// `beside` is given each row, and adds to its ink.
#let texstacked(laid, beside: row => none) = {
  let y = 0pt
  for row in laid.rows {
    place(top + left, dy: y, box(width: laid.width, height: row.height + row.depth, row.ink + beside(row)))
    y += row.height + row.depth
  }
}

#let textable(table, anchor, scale) = context {
  let laid = texrows(table)
  let height = (
    t: laid.rows.first().height,
    c: laid.total / 2 + 0.258 * scale * text.size,
    b: laid.total - laid.rows.last().depth,
  ).at(anchor)
  texframe(laid.width, height, laid.total - height, texstacked(laid))
}

#let texisline(table) = table.rows.len() == 1 and table.columns.len() == 1

// A display as one box, which stands on the baseline of its first row. `only` gives a range of rows.
#let texblock(table, only: (0,), beside: row => none) = if texisline(table) { table.rows.first().first() } else {
  context {
    let laid = texrows(table)
    laid.rows = laid.rows.slice(..only)
    let height = laid.rows.first().height
    let total = laid.rows.map(row => row.height + row.depth).sum()
    texframe(laid.width, height, total - height, texstacked(laid, beside: beside))
  }
}

#let textallest = 54 // of a row, which no page can break

// Most displays are one line that fits. This sets them with less measuring, and gives `none` for the others.
#let texcentred(table, tag, across, high) = if texisline(table) and across.pt() != float.inf {
  let ink = texink(table.rows.first().first())
  let (width, height) = measure(ink)
  let margin = if tag == none { 0pt } else { measure(tag).width + text.size }
  if width + 2 * margin + 1pt < across and height <= high {
    set text(top-edge: "bounds", bottom-edge: "bounds")
    texink(width: 100%, h((across - width) / 2) + ink + if tag != none { h(1fr) + box(tag) })
  }
}

// A display across the text, with a tag or `none` for each row. It gives way to its tags, and then shrinks.
#let texdisplay(table, tags) = block(width: 100%, breakable: table.rows.len() > 3, layout(region => {
  let high = calc.min(textallest * text.size, 0.92 * region.height)
  let centred = texcentred(table, tags.at(0, default: none), region.width, high)
  if centred != none { return centred }
  let laid = texrows(table)
  let tags = tags.map(tag => if tag != none { texmeasure(tag) })
  let margin = calc.max(0pt, ..tags.filter(tag => tag != none).map(tag => tag.width + text.size))
  // While it is measured, the region has no end.
  let across = if region.width.pt() == float.inf { laid.width + margin } else { region.width }
  let room = calc.max(across - margin, across / 4)
  let tall = calc.max(..laid.rows.map(row => row.height + row.depth))
  let factor = calc.min(if laid.width > room { room / laid.width } else { 1 }, if tall > high { high / tall } else { 1 })
  let width = factor * laid.width
  let x = if width + 2 * margin <= across { (across - width) / 2 } else { (room - width) / 2 }
  for (at, row) in laid.rows.enumerate() {
    let tag = tags.at(at, default: none)
    let height = calc.max(factor * row.height, if tag == none { 0pt } else { tag.height + if at > 0 { text.size / 2 } else { 0pt } })
    let depth = calc.max(factor * row.depth, if tag == none { 0pt } else { tag.depth })
    let ink = box(width: laid.width, height: row.height + row.depth, row.ink)
    // Neither the first row nor the last stands alone on a page.
    let sticky = laid.rows.len() > 1 and at in (0, laid.rows.len() - 2)
    block(width: 100%, height: height + depth, spacing: 0pt, breakable: false, sticky: sticky, {
      let fitted = if factor < 1 { scale(factor * 100%, origin: top + left, ink) } else { ink }
      place(top + left, dx: x, dy: height - factor * row.height, fitted)
      if tag != none { texput(tag, across - tag.width, height) }
    })
  }
}))
