// Written by hwlab, and overwritten by the next build. To compile it by hand: typst compile --font-path fonts report.typ
((* set layout, margins = document.layout, document.layout.margins *))
((* macro size(points) *))((( '%g' % (points * layout.scale) )))pt((* endmacro *))
#set document(title: ((( document.title | quoted ))), author: ((( document.author | quoted ))), date: none)
#set text(font: ("STIXGeneral", "DejaVu Serif"), size: ((( size(11) ))), lang: "((( layout.language )))", region: ((( layout.region | quoted if layout.region else "none" ))), ligatures: false, top-edge: 0.76em, bottom-edge: -0.24em)
#set text(costs: (hyphenation: 200%))
#set par(justify: true, leading: 0.29em + line-stretch, spacing: 0.84em + line-stretch)
#set super(typographic: false, size: 0.72em, baseline: -0.36em)
#set footnote.entry(separator: line(length: 100%, stroke: 0.4pt), indent: 0pt, gap: 0.4em)
#show footnote.entry: set text(size: ((( size(9) ))), style: "normal", weight: "regular")
#show footnote.entry: set par(leading: 0.29em)
#show link: set text(fill: rgb("#14457a"), hyphenate: false)

#show heading: set par(justify: false, leading: 0.2em)
#show heading: set text(size: ((( size(11) ))), hyphenate: false)
#show heading: set block(above: 1.15em + line-stretch, below: 0.5em + line-stretch)
#show heading.where(level: 1): set text(size: ((( size(17) ))))
#show heading.where(level: 2): set text(size: ((( size(14) ))))
#show heading.where(level: 3): set text(size: ((( size(12) ))))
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
    if at.page == here().page() and at.y < ((( margins.top + 24 )))pt { marks.push(mark) }
  }
  let part = marks.rev().find(mark => mark.value.level == 1)
  let left = if part == none { ((( document.title | quoted ))) } else { part.value.title }
  let right = if marks != () and marks.last().value.level == 2 { marks.last().value.title }
  set text(size: ((( size(9) ))), style: "italic")
  set par(justify: false)
  if here().page() > 1 { grid(columns: (auto, 1fr), column-gutter: 2em, align: (start + bottom, end + bottom), left, right) }
}

((* macro running(places) *))
context {
    set text(size: ((( size(9) ))))
    set par(justify: false, leading: 0.2em)
    grid(
      columns: ( ((* for place in places *))((( place.share )))fr, ((* endfor *))),
      align: (left, center, right),
((* for place in places *))
      [((* for piece in place.pieces *))((( {"{page}": "#counter(page).display();", "{pages}": "#counter(page).final().first();"}.get(piece) or piece | text )))((* endfor *))],
((* endfor *))
    )
  }
((*- endmacro *))
#set columns(gutter: 18pt)
#set page(
  paper: "((( 'a4' if document.paper == 'a4' else 'us-letter' )))",
  margin: (top: ((( margins.top )))pt, right: ((( margins.right )))pt, bottom: ((( margins.bottom )))pt, left: ((( margins.left )))pt),
  columns: ((( layout.columns ))),
  header: ((( running(layout.header.places) if layout.header else "running-head" ))),
  header-ascent: ((( layout.header_gap )))pt,
((* if layout.footer *))
  footer: ((( running(layout.footer.places) ))),
((* else *))
  footer: context align(center, text(size: ((( size(10) ))), counter(page).display())),
((* endif *))
  footer-descent: ((( layout.footer_gap )))pt,
((* if document.stamp *))
  foreground: pdf.artifact(place(top + center, dy: ((( layout.header_gap - 1 )))pt, block(width: ((( layout.width )))pt, text(size: ((( size(9) ))), fill: alert, par(justify: false, leading: 0.1em)[((( document.stamp | text )))])))),
((* endif *))
)
((* block preamble *))((* endblock *))


((* if layout.columns > 1 *))
#place(top, scope: "parent", float: true, clearance: 1.9em)[
((* endif *))
((* block title *))
#block(width: 100%, below: 1.9em)[
#set align(center)
#set par(justify: false, spacing: 0.5em)
// To a screen reader the title is the first heading.
#context {
  let size = 1.9 * text.size
  show heading: title => block(below: 0.9em, above: 0pt, text(size: size, weight: "bold", hyphenate: false, title.body))
  show heading: set par(leading: 0.15em)
  show heading: set text(size: text.size)
  heading(level: 1, outlined: false, bookmarked: false)[((( document.title | text )))]
}
((* for kind in ("subtitle", "author", "date") if document[kind] *))
((* if kind == "author" and document.affiliated *))
#block(spacing: 0.9em)[
((* for author in document.authors *))
#box(width: ((( 45 if document.authors | length in (1, 2, 4) else 32 )))%, baseline: top, inset: (y: 0.2em))[#text(size: 1.15em)[((( author.name | text )))]((* for detail in (author.affiliation, author.email) if detail *)) \ #text(size: 0.91em)[((( detail | text )))]((* endfor *))]
((* endfor *))
]
((* else *))
#par(text(size: ((( 1 if kind == "date" else 1.15 )))em)[((( document[kind] | text )))])
((* endif *))
((* endfor *))
]
((* endblock *))
((* if layout.columns > 1 *))
]
((* endif *))

((( front )))
((* block contents *))
((* if contents *))
#heading(level: 2)[Contents]
#{
  set text(size: ((( size(10) ))))
  set par(justify: false, spacing: 0.14em, leading: 0.14em)
  show link: set text(fill: black)
  let entry(level, target, title) = link(target, block(above: if level == 0 { 0.6em } else { 0.14em }, below: 0.14em, inset: (left: calc.max(level - 1, 0) * 1.5em), {
    set text(weight: "bold") if level == 0
    title + h(0.4em) + box(width: 1fr, if level > 0 { line(length: 100%, stroke: (paint: luma(85), thickness: 1pt, cap: "round", dash: (0pt, 4pt))) })
    box(width: 1.7em, align(right, context str(locate(target).page())))
  }))
((* for entry, title in contents *))
  entry( ((( entry.data or 0 ))), <heading-((( entry.label )))>)[((( title )))]
((* endfor *))
}
((* if contents[0][0].kind == "part" *))
#pagebreak()
((* else *))
#v(1.2em, weak: true)
((* endif *))
((* endif *))
((* endblock *))

((* block body *))
((( body )))
((* endblock *))
