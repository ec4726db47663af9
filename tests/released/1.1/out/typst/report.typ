// What hwlab's formulas need. Bare numbers are lengths in em of the text around the formula.
#show math.equation: set text(font: "STIX Two Math", weight: "regular", style: "normal")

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
#let texcentred(table, tag, across) = if texisline(table) and across.pt() != float.inf {
  let ink = texink(table.rows.first().first())
  let (width, height) = measure(ink)
  let margin = if tag == none { 0pt } else { measure(tag).width + text.size }
  if width + 2 * margin + 1pt < across and height <= textallest * text.size {
    set text(top-edge: "bounds", bottom-edge: "bounds")
    texink(width: 100%, h((across - width) / 2) + ink + if tag != none { h(1fr) + box(tag) })
  }
}

// A display across the text, with a tag or `none` for each row. It gives way to its tags, and then shrinks.
#let texdisplay(table, tags) = block(width: 100%, breakable: table.rows.len() > 3, layout(region => {
  let centred = texcentred(table, tags.at(0, default: none), region.width)
  if centred != none { return centred }
  let laid = texrows(table)
  let tags = tags.map(tag => if tag != none { texmeasure(tag) })
  let margin = calc.max(0pt, ..tags.filter(tag => tag != none).map(tag => tag.width + text.size))
  // While it is measured, the region has no end.
  let across = if region.width.pt() == float.inf { laid.width + margin } else { region.width }
  let room = calc.max(across - margin, across / 4)
  let (tall, high) = (calc.max(..laid.rows.map(row => row.height + row.depth)), textallest * text.size)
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

// The functions that the body calls. report.typ comes after them, and may define any of them anew.
#let alert = rgb("#a30000")
#let mono = "DejaVu Sans Mono"
#let code-colours = (comment: "#666666", keyword: "#14457a", string: "#1a6b3c", literal: "#9a4a00", name: "#6b2a85")

// pages.csv is made from these two marks.
#let starts(serial) = [#metadata(("start", serial))<page-mark>]
#let reaches(serial) = place[#metadata(("end", serial))<page-mark>]

// A part has level 1, and the headings have 2 to 5. The plain `title` serves the bookmark and the running head.
#let section(level, serial, title, body) = heading(level: level, bookmarked: false, outlined: false, {
  if level <= 2 [#metadata((level: level, title: title))<running-head>]
  box(place(hide({
    show heading: none
    heading(level: level, title)
  })))
  starts(serial) + body
})

#let false-claim(body) = highlight(fill: rgb("#ffd9d4"), text(fill: alert, body))
#let gap(body) = block(width: 100%, inset: 0.7em, stroke: (paint: alert, thickness: 0.8pt, dash: "dashed"), par(justify: false, text(fill: alert, body)))
#let code(words) = text(font: mono, size: 0.82em, style: "normal", hyphenate: false, words)
#let rule() = block(spacing: 1.2em, line(length: 100%, stroke: 0.5pt + gray))
#let quotation(body) = pad(x: 1.7em, body)
#let centred(body) = block(width: 100%, align(center, {
  set par(justify: false)
  body
}))
#let tones = (note: "#14457a", tip: "#1a6b3c", warning: "#9a4a00", caution: "#9a4a00", important: "#a30000")
#let callout(tone, title, body) = {
  let colour = rgb(tones.at(tone))
  block(width: 100%, spacing: 1.05em, inset: (left: 0.9em, y: 0.3em), stroke: (left: 2pt + colour), {
    if title != none { block(below: 0.6em, sticky: true, text(fill: colour, strong(title))) }
    body
  })
}
#let tag(body) = text(style: "normal", body)
#let displayed(body) = block(width: 100%, above: 0.85em, below: 0.95em, body)
#let floating(body) = place(auto, float: true, clearance: 1.3em, block(width: 100%, align(left, body)))

#let items(marker, width, tight, bodies, side: right) = {
  set par(justify: false) if tight
  set par(spacing: 0.48em) if tight
  set text(hyphenate: false) if tight
  enum(
    numbering: count => box(width: width - 0.45em, align(side, text(style: "normal", marker(count)))),
    body-indent: 0.45em,
    spacing: if tight { 0.49em } else { 0.84em },
    tight: false,
    ..bodies,
  )
}
#let bullets(tight: false, ..bodies) = items(_ => "•", 1.7em, tight, bodies.pos())
#let numbered(start, tight: false, ..bodies) = {
  let width = calc.max(1.7em, 0.7em + 0.5em * str(start + bodies.pos().len() - 1).len())
  items(count => str(start + count - 1) + ".", width, tight, bodies.pos())
}
#let lettered(markers, tight: false, ..bodies) = items(count => markers.at(count - 1), 2.1em, tight, bodies.pos(), side: left)
#let works(numbered: true, ..entries) = {
  set text(size: 0.91em)
  set par(justify: false, spacing: 0.5em)
  if numbered {
    let width = calc.max(2em, 1.1em + 0.5em * str(entries.pos().len()).len())
    items(count => "[" + str(count) + "]", width, true, entries.pos(), side: left)
  } else {
    for entry in entries.pos() { par(hanging-indent: 1.5em, entry) }
  }
}

#let abstract(body) = block(inset: (x: 2.5em), width: 100%, below: 1.6em, {
  set text(size: 0.91em)
  block(width: 100%, below: 0.6em, sticky: true, align(center, strong[Abstract]))
  body
})
#let theorem(title, name, italic: true, body) = block(width: 100%, spacing: 1.05em, {
  text(style: "normal", strong(title) + if name != none [ (#name)] + strong[.])
  [ ]
  set text(style: if italic { "italic" } else { "normal" })
  body
})
// `run-on` says whether the body ends in a paragraph, whose last line can take the closing sign.
#let proof(title, run-on: true, body) = {
  [#emph[#title.] #body]
  if not run-on { parbreak() }
  [#box(width: 0.5em)#h(1fr)#sym.wj∎]
  parbreak()
}
// Each line is a pair: its depth, and its words.
#let algorithm(title, caption, long: false, ..lines) = block(width: 100%, spacing: 1.2em, breakable: long, stroke: (y: 0.8pt), {
  set text(style: "normal")
  set par(justify: false)
  block(width: 100%, inset: (y: 0.35em), below: 0pt, sticky: true, stroke: (bottom: 0.4pt))[#strong[#title.] #caption]
  block(above: 0pt, inset: (y: 0.45em), for (count, (depth, words)) in lines.pos().enumerate(start: 1) {
    let number = box(width: 1.7em, align(right, text(size: 0.82em)[#count:]))
    set par(spacing: 0.36em)
    par(hanging-indent: 3em + depth * 1.4em, number + h(0.5em + depth * 1.4em) + words)
  })
})
// Each piece is its kind, or "", and then its lines. A long word may break between two pieces of one kind.
#let code-lines(pieces) = {
  set text(font: mono, size: 0.73em, style: "normal", hyphenate: false, overhang: false)
  set par(justify: false, leading: 0.44em)
  let previous = none
  for (kind, ..lines) in pieces.pos() {
    if kind == previous { box() }
    previous = kind
    if kind == "" { lines.join("\n") } else { text(fill: rgb(code-colours.at(kind)), lines.join("\n")) }
  }
}
#let listing(..pieces) = block(width: 100%, inset: (x: 0.7em, y: 0.6em), fill: rgb("#f5f5f3"), code-lines(pieces))
#let printed(..pieces) = block(width: 100%, inset: (x: 0.7em, y: 0.1em), code-lines(pieces))

// No picture is taller than a page, or wider than its place.
#let picture(path, width, alt) = layout(place => {
  let natural = measure(image(path))
  let widest = calc.min(place.width, 560pt * (natural.width / natural.height))
  image(path, width: calc.min(width, widest), alt: alt)
})
#let inline-picture(path, width, alt) = box(picture(path, width, alt))
#let caption(body) = {
  set text(size: 0.91em, style: "normal")
  set par(leading: 0.25em)
  body
}

// Written by hwlab, and overwritten by the next build. To compile it by hand: typst compile --font-path fonts report.typ
#set document(title: "Kept for later", author: "Your Name", date: none)
#set text(font: ("STIXGeneral", "DejaVu Serif"), size: 11pt, lang: "en", ligatures: false, top-edge: 0.76em, bottom-edge: -0.24em)
#set text(costs: (hyphenation: 200%))
#set par(justify: true, leading: 0.29em, spacing: 0.84em)
#set super(typographic: false, size: 0.72em, baseline: -0.36em)
#set footnote.entry(separator: line(length: 100%, stroke: 0.4pt), indent: 0pt, gap: 0.4em)
#show footnote.entry: set text(size: 9pt, style: "normal", weight: "regular")
#show link: set text(fill: rgb("#14457a"), hyphenate: false)

#show heading: set par(justify: false, leading: 0.2em)
#show heading: set text(size: 11pt, hyphenate: false)
#show heading: set block(above: 1.15em, below: 0.5em)
#show heading.where(level: 1): set text(size: 17pt)
#show heading.where(level: 2): set text(size: 14pt)
#show heading.where(level: 3): set text(size: 12pt)
#show heading.where(level: 4): set text(style: "italic")
#show heading.where(level: 5): set text(style: "italic", weight: "regular")
// A part starts a new page if less than a quarter of this one is left: it claims the room, and gives it back.
#show heading.where(level: 1, outlined: false): part => {
  block(above: 1.7em, below: 0pt, breakable: false, {
    block(width: 100%, inset: (bottom: 0.35em), stroke: (bottom: 0.8pt), part.body)
    v(150pt)
  })
  v(-150pt)
}

// The part and the section in which the page begins.
#let running-head = context {
  let marks = query(selector(<running-head>).before(here()))
  for mark in query(selector(<running-head>).after(here())).slice(0, count: calc.min(2, query(selector(<running-head>).after(here())).len())) {
    let at = mark.location().position()
    if at.page == here().page() and at.y < 100pt { marks.push(mark) }
  }
  let part = marks.rev().find(mark => mark.value.level == 1)
  let left = if part == none { "Kept for later" } else { part.value.title }
  let right = if marks != () and marks.last().value.level == 2 { marks.last().value.title }
  set text(size: 9pt, style: "italic")
  set par(justify: false)
  if here().page() > 1 { grid(columns: (auto, 1fr), column-gutter: 2em, align: (start + bottom, end + bottom), left, right) }
}

// Both papers get the same text width, 453.6pt, so that figures and tables keep their size.
#set page(
  paper: "us-letter",
  margin: (x: 79.2pt, top: 76pt, bottom: 70pt),
  header: running-head,
  header-ascent: 19pt,
  footer: context align(center, text(size: 10pt, counter(page).display())),
  footer-descent: 23pt,
)


#block(width: 100%, below: 1.9em)[
#set align(center)
#set par(justify: false, spacing: 0.5em)
#block(below: 0.9em, text(size: 1.9em, weight: "bold", hyphenate: false, par(leading: 0.15em)[Kept for later]))
#block(spacing: 0.9em)[
#box(width: 45%, baseline: top, inset: (y: 0.2em))[#text(size: 1.15em)[Your Name] \ #text(size: 0.91em)[Your department]]
]
]

#abstract[The best degree is 3\.

];



// from fits.md:1
#section(2, "0", "1 Fits")[#metadata(none)<heading-0>1#h(0.3em); Fits];

// from fits.md:3
Degree 3 wins, and the cubic beats the line. The mean score is 50\.0% on $\𝑥#h(0.278em)\∈#h(0.278em)\ℝ$; see #link(<table-1>)[Table 1]; and #link(<figure-1>)[Figure 1];\.

// from fits.md:6
#metadata(none)<table-1>#block(width: 100%, spacing: 1.2em, breakable: false)[
#block(width: 100%, above: 0.9em, below: 0.6em, sticky: true, caption[*Table 1.* Errors by degree.])
#align(center, block(stroke: (y: 0.8pt), inset: (bottom: 0.2em), breakable: false, {
  set text(size: 10pt, style: "normal", hyphenate: false)
  set par(justify: false, leading: 0.22em)
  table(
    columns: ( auto, auto, ),
    align: (column, row) => ( right, right,).at(column) + if row < 1 { bottom } else { top },
    stroke: none,
    inset: (_, row) => if row < 1 { (x: 0.6em, y: 0.35em) } else {
      (x: 0.6em, top: if row - 1 in (0, ) { 0.46em } else { 0.21em }, bottom: 0.21em)
    },
    table.header(
[degree], [error], 
      table.hline(stroke: 0.4pt),
    ),
[1], [0\.0400], 
[3], [0\.0104], 
  )
}))
]

// from fits.md:8
#metadata(none)<figure-1>#block(width: 100%, spacing: 1.2em, breakable: false)[
#block(width: 100%, spacing: 0.5em, align(center, grid(
  columns: ( 32.61%, ),
  column-gutter: 1.3%,
  row-gutter: 0.4em,
  align: (_, row) => center + if row == 0 { bottom } else { top },
  picture("figures/curve.png", 453.6pt, "The sample."),
)))
#block(width: 100%, above: 0.6em, align( center, caption[*Figure 1.* The sample.]))
]

// from fits.md:10
#theorem([#metadata(none)<theorem-1>Theorem~1], none, italic: true)[The mean minimises the squares (#link(<reference-1>)[Lloyd, 1982];)\.

];

// from fits.md:14
#proof([Proof], run-on: false)[Set the slope to zero:

#displayed[#texdisplay((rows:(($display(attach(limits(\∑),b:\𝑖)#h(0em)\(#h(0em)attach(\𝑥,br:\𝑖)#h(0.222em)\−#h(0.222em)\𝑚#h(0em)\)#h(0.278em)\=#h(0.278em)\0#h(0em)\.,cramped:#false)$,),),columns:"c",gaps:(0,0,),pitch:1.52,clearance:0.48),([#tag[#metadata(none)<display-1>(1)];],));];];

#reaches("0");

// from cells.qmd:1
#section(2, "1", "2 Cells")[#metadata(none)<heading-1>2#h(0.3em); Cells];

// from cells.qmd:6
#listing(("keyword", "import"),("", " hwlab", "", "doubled = hwlab.results("),("string", "\"scores\""),("", ").assign(score="),("keyword", "lambda"),("", " frame: "),("literal", "2"),("", " * frame.score)", "doubled"),);

// from cells.qmd:3
#metadata(none)<table-2>#block(width: 100%, spacing: 1.2em, breakable: false)[
#block(width: 100%, above: 0.9em, below: 0.6em, sticky: true, caption[*Table 2.* Twice the scores.])
#align(center, block(stroke: (y: 0.8pt), inset: (bottom: 0.2em), breakable: false, {
  set text(size: 10pt, style: "normal", hyphenate: false)
  set par(justify: false, leading: 0.22em)
  table(
    columns: ( auto, auto, auto, ),
    align: (column, row) => ( right, left, right,).at(column) + if row < 1 { bottom } else { top },
    stroke: none,
    inset: (_, row) => if row < 1 { (x: 0.6em, y: 0.35em) } else {
      (x: 0.6em, top: if row - 1 in (0, ) { 0.46em } else { 0.21em }, bottom: 0.21em)
    },
    table.header(
[], [run], [score], 
      table.hline(stroke: 0.4pt),
    ),
[0], [a], [0\.5], 
[1], [b], [1\.5], 
  )
}))
]

// from cells.qmd:12
#callout("note", [Note])[The largest is 1\.5, as #link(<table-2>)[Table 2]; shows.

];

#reaches("1");

#section(2, "2", "References")[#metadata(none)<heading-2>References];

#works(numbered: false, [#metadata(none)<reference-1>S. P. Lloyd (1982). #emph[Least squares quantization in PCM];\. IEEE Transactions on Information Theory 28(2), 129–137\.],);

#reaches("2");

// from words.md:1
#section(2, "3", "Appendix A: Words")[#metadata(none)<heading-3>Appendix A: Words];

// from words.md:3
By #link(<theorem-1>)[Theorem 1]; and #link(<display-1>)[(1)]; in #link(<heading-0>)[Section 1];, the slope is 0\.5\.#footnote(numbering: _ => "1")[A footnote.];

// from words.md:5
#lettered(("(a)","(b)",), tight: true, [#starts("q3");First part.

#reaches("q3");],[#starts("q4");Second part.

#reaches("q4");],);

#reaches("3");

// from report.toml
#section(2, "4", "How the numbers were made")[#metadata(none)<heading-4>How the numbers were made];

// from report.toml
In the folder of its code archive, the command #code[python build.py \-\-engine typst]; makes this report. The seed is 0\. The versions are Python 3\.11\.7, hwlab 1\.1\.0, contourpy 1\.3\.3, cycler 0\.12\.1, fonttools 4\.69\.1, kiwisolver 1\.5\.1, llvmlite 0\.50\.0, matplotlib 3\.11\.2, numba 0\.68\.1, numpy 2\.4\.6, packaging 26\.4, pandas 3\.1\.2, pillow 13\.0\.0, pyparsing 3\.3\.4, python\-dateutil 4\.0\.0, threadpoolctl 3\.8\.0, tzdata 2026\.6\.

// from report.toml
#block(width: 100%, spacing: 1.2em, breakable: false)[
#align(center, block(stroke: (y: 0.8pt), inset: (bottom: 0.2em), breakable: false, {
  set text(size: 10pt, style: "normal", hyphenate: false)
  set par(justify: false, leading: 0.22em)
  table(
    columns: ( auto, auto, ),
    align: (column, row) => ( left, left,).at(column) + if row < 1 { bottom } else { top },
    stroke: none,
    inset: (_, row) => if row < 1 { (x: 0.6em, y: 0.35em) } else {
      (x: 0.6em, top: if row - 1 in (0, ) { 0.46em } else { 0.21em }, bottom: 0.21em)
    },
    table.header(
[Setting], [Value], 
      table.hline(stroke: 0.4pt),
    ),
[#code[points];], [50], 
[#code[degree];], [\[1, 3\]], 
  )
}))
]

// from report.toml
Each checksum is of the named data file as it is stored: a compressed file is not unpacked first.

// from report.toml
#block(width: 100%, spacing: 1.2em, breakable: false)[
#align(center, block(stroke: (y: 0.8pt), inset: (bottom: 0.2em), breakable: false, {
  set text(size: 10pt, style: "normal", hyphenate: false)
  set par(justify: false, leading: 0.22em)
  table(
    columns: ( auto, auto, ),
    align: (column, row) => ( left, left,).at(column) + if row < 1 { bottom } else { top },
    stroke: none,
    inset: (_, row) => if row < 1 { (x: 0.6em, y: 0.35em) } else {
      (x: 0.6em, top: if row - 1 in (0, ) { 0.46em } else { 0.21em }, bottom: 0.21em)
    },
    table.header(
[Data file], [SHA\-256, first 32 digits], 
      table.hline(stroke: 0.4pt),
    ),
[#code[runs.csv];], [#code[0d78aebb24d7d92d1401fc24926b2d0c];], 
  )
}))
]

#reaches("4");


