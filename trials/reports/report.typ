#let report = json(bytes(sys.inputs.document))
#let unit = report.unit
#let Unit = upper(unit.first()) + unit.slice(1)

#let ink = rgb("#17232b")
#let muted = rgb("#55626b")
#let accent = rgb("#17604a")
#let tint = rgb("#eef5f2")
#let warning = rgb("#9a3b12")
#let hairline = 0.4pt + rgb("#d3dadd")

#let shortened(words, limit) = {
  let letters = words.replace(regex("\s+"), " ").clusters()
  if letters.len() > limit { letters.slice(0, limit).join() + "…" } else { letters.join() }
}

#set document(title: report.title, author: report.organisation, date: datetime(..report.generated))
#set text(font: ("Open Sans", "DejaVu Sans", "Droid Sans Fallback"), size: 9pt, fill: ink)
#set text(lang: "en", region: "GB", ligatures: false)
#set par(leading: 0.6em)
#set list(marker: text(fill: accent)[•], spacing: 0.75em)

#let standing = (
  if report.signed == none { "DRAFT" } else { "SIGNED · VERSION " + str(report.signed.number) }
    + if report.rendered { " · SIMULATED DATA" }
)
#let header(words) = {
  let colour = if report.signed == none or report.rendered { warning } else { accent }
  set text(size: 8pt, fill: muted)
  grid(
    columns: (1fr, auto),
    column-gutter: 8mm,
    align: horizon,
    words,
    box(stroke: 0.8pt + colour, radius: 2pt, inset: (x: 6pt, y: 4pt), text(
      fill: colour, weight: "bold", standing,
    )),
  )
}
#set page(
  paper: "a4",
  margin: (x: 20mm, top: 24mm, bottom: 22mm),
  header: header(shortened(report.title, 70)),
  footer: context {
    set text(size: 8pt, fill: muted)
    shortened(report.organisation, 70)
    h(1fr)
    [Page #counter(page).display() of #counter(page).final().first()]
  },
)

#show heading.where(level: 1): set text(size: 14pt, fill: accent)
#show heading.where(level: 1): set block(above: 22pt, below: 10pt)
#show heading.where(level: 2): set text(size: 10pt)
#show heading.where(level: 2): set block(above: 16pt, below: 8pt)
// Hashes and file names have nowhere to break. Boxes let them, and add nothing to copied text.
#show regex("[!-~À-ӿ]{28,}"): it => it.text.clusters().map(box).join()

#set table(
  inset: (x: 5pt, y: 4pt),
  stroke: (_, y) => (bottom: if y == 0 { 0.8pt + accent } else { hairline }),
)
#show table: set text(size: 8.5pt)

#let note(body) = text(size: 8pt, fill: muted, body)
#let lead(body) = block(sticky: true, note(body))
#let notice(body) = block(
  width: 100%, inset: 9pt, fill: rgb("#fdf4e0"), stroke: (left: 2.5pt + rgb("#c98500")), body,
)

#let facts(pairs) = table(
  columns: (38mm, 1fr),
  stroke: (bottom: hairline, rest: none),
  ..pairs.map(((name, value)) => (text(fill: muted, name), value)).flatten(),
)

// Short facts stand two abreast, and long ones take a line each.
#let record(pairs) = {
  let is-short = ((_, value)) => value.clusters().len() <= 60
  let short = pairs.filter(is-short)
  let cells = short.map(((name, value)) => (text(fill: muted, name), value)).flatten()
  if calc.odd(short.len()) { cells.at(-1) = table.cell(colspan: 3, cells.at(-1)) }
  for (name, value) in pairs.filter(pair => not is-short(pair)) {
    cells += (text(fill: muted, name), table.cell(colspan: 3, value))
  }
  block(breakable: short.len() < pairs.len(), table(
    columns: (38mm, 1fr, 38mm, 1fr),
    stroke: (bottom: hairline, rest: none),
    ..cells,
  ))
}

#let grid-table(data, columns, bold: ()) = block(breakable: data.rows.len() > 8, table(
  columns: columns,
  align: data.align.clusters().map(side => if side == "l" { left } else { right }),
  table.header(..data.header.map(strong)),
  ..for row in data.rows {
    for x in bold { row.at(x) = text(weight: "bold", row.at(x)) }
    // A row stays on one page, unless it is too long for that.
    if row.any(cell => type(cell) == str and cell.len() > 500) { row } else {
      (table.cell(breakable: false, row.first()), ..row.slice(1))
    }
  },
))

#let layout-map(strip) = block(breakable: strip.rows.len() > 8, grid(
  columns: (7mm,) + (calc.min(163mm / strip.columns.len(), 30mm),) * strip.columns.len(),
  align: center + horizon,
  inset: (x: 1pt, y: 5pt),
  grid.header([], ..strip.columns.map(column => note(str(column)))),
  ..for row in strip.rows {
    (note(str(row.row)),)
    for plot in row.plots {
      if plot == none { ([],) } else {
        (grid.cell(fill: rgb(plot.fill), stroke: 2pt + white, breakable: false, {
          set par(leading: 0.5em)
          text(size: 11pt, weight: "bold", str(plot.treatment))
          set text(size: 6.5pt)
          linebreak()
          plot.label
          if plot.block != none [\ Block #plot.block]
        }),)
      }
    }
  },
))

#let circumstances(assessment) = assessment.circumstances.map(box).join(", ")

#let key-figures(pairs) = block(sticky: true, grid(
  columns: (1fr,) * pairs.len(),
  column-gutter: 3pt,
  fill: tint,
  inset: 8pt,
  ..pairs.map(((name, value)) => [#note(name) \ #text(size: 12pt, weight: "bold", value)]),
))

#let chart(svg, alt) = layout(room => {
  let picture = image.with(bytes(svg), format: "svg", alt: alt)
  let tall = measure(picture(width: room.width)).height > 155mm
  align(center, if tall { picture(height: 155mm) } else { picture(width: 100%) })
})

// Widths come with the data, since measuring every cell is slow.
#let means-grid(data, widths, ..before) = {
  let first = (..before.pos(), 1fr)
  let size = if report.long_names { 7.5pt } else { 8.5pt }
  let columns = first + widths.slice(first.len()).map(ems => calc.min(ems, 11) * size + 10pt)
  show table: set text(size: size)
  set table(inset: (x: 4pt, y: 3pt)) if report.long_names
  grid-table(data, columns, bold: (first.len() + 1, first.len() + 2))
}

// Each assessment takes two columns, so that its means line up whatever their letters.
#let means-table(data) = {
  let spanning(name, cells, ..style) = (
    table.cell(colspan: 2, align: left, text(fill: muted, name), ..style),
    ..cells.map(cell => table.cell(colspan: 2, align: center, cell, ..style)),
  )
  let tight = (inset: (x: 3pt, y: 2.5pt), stroke: none)
  let name-size = if report.long_names { 6.5pt } else { 7.5pt }
  let room = calc.min(if report.long_names { 105mm } else { 118mm } / data.names.len(), 32mm)
  show table: set text(size: 7.5pt)
  show table: set par(leading: 0.42em)
  block(breakable: data.body.len() > 12, table(
    columns: (7mm, 1fr) + (0.56 * room, 0.44 * room) * data.names.len(),
    inset: (x: 2pt, y: if data.body.len() > 12 { 2.4pt } else { 3.5pt }),
    stroke: (bottom: hairline, rest: none),
    table.header(
      ..spanning("Assessment", data.names.map(strong), fill: tint, ..tight),
      ..data.head.map(line => spanning(line.name, line.cells, fill: tint, ..tight)).flatten(),
    ),
    ..for line in data.body {
      (strong(str(line.number)), table.cell(breakable: false, text(size: name-size, line.name)))
      for entry in line.entries {
        (
          table.cell(align: right, {
            entry.mean
            if entry.efficacy != "" [\ #text(size: 6pt, fill: muted, entry.efficacy)]
          }),
          strong(if entry.letters.len() > 5 { entry.letters.clusters().map(box).join() } else { entry.letters }),
        )
      }
    },
    table.footer(
      repeat: false,
      ..data.foot.map(line => spanning(line.name, line.cells, fill: tint, ..tight)).flatten(),
    ),
  ))
  block(above: 8pt, below: 18pt, note(list(..data.remarks)))
}

#grid(
  columns: (1fr, auto),
  column-gutter: 8mm,
  align: bottom,
  text(size: 12pt, weight: "bold", report.organisation),
  if report.logo != none {
    let logo = image.with(bytes(report.logo), format: "png", alt: "Logo")
    context {
      let size = measure(logo(height: 20mm))
      if size.width > 60mm { logo(width: 60mm) } else { logo(height: 20mm) }
    }
  },
)
#block(above: 10pt, below: 22pt, line(length: 100%, stroke: 0.8pt + accent))
#text(size: 10pt, fill: accent, weight: "bold")[Trial report]
#block(above: 10pt, below: 12pt, text(size: 21pt, weight: "bold", report.title))
#text(size: 10pt, fill: muted, if report.signed == none [Not signed] else [
  Version #report.signed.number, signed by
  #report.signed.signatures.map(each => each.name).dedup().join(", ", last: " and ")
])

#if report.rendered {
  notice[*The photos and scores in this report are simulated.* They were made by software, and say
    nothing about any real crop or product.]
}

= Trial details
#facts(report.details)
#if report.caveat != "" { notice(report.caveat) }

#heading(outlined: false)[Contents]
#{
  set text(size: 8.5pt)
  // Columns are filled one by one, so the entries are shared out by hand.
  context {
    let entries = query(heading.where(level: 1, outlined: true)).map(each => link(
      each.location(),
      grid(
        columns: (1fr, 8mm),
        align: (left, right + bottom),
        inset: (y: 3pt),
        each.body,
        str(each.location().page()),
      ),
    ))
    let half = calc.div-euclid(entries.len() + 1, 2)
    grid(
      columns: (1fr, 1fr),
      column-gutter: 10mm,
      stroke: (bottom: hairline),
      ..range(half).map(i => (entries.at(i), entries.at(half + i, default: []))).flatten(),
    )
  }
}
#pagebreak(weak: true)

= Treatments
#table(
  columns: (10mm, 1fr, auto),
  align: (center, left, right),
  table.header[*No.*][*Treatment*][],
  ..for treatment in report.treatments {
    (
      table.cell(fill: rgb(treatment.fill), strong(str(treatment.number))),
      table.cell(breakable: false, {
        treatment.name
        if treatment.levels != () [
          \ #note(report.factors.zip(treatment.levels).map(pair => pair.join(": ")).join("; "))
        ]
        for product in treatment.products [\ #note(product)]
      }),
      if treatment.is_control { note[Untreated control] }
      else if treatment.is_reference { note[Reference] } else [],
    )
  },
)

= Layout
#lead[Each #unit shows its treatment's number, then its label. Rows and columns are numbered at the
  edges.]
#report.maps.map(layout-map).join()

= Site, soil and crop
#if report.conditions.all(((_, pairs)) => pairs == ()) [Nothing is recorded.] else {
  for (name, pairs) in report.conditions {
    heading(level: 2, name)
    if pairs == () [No details are recorded.] else { record(pairs) }
  }
}

= Applications
#if report.applications == () [No application is recorded.]
#for application in report.applications {
  heading(level: 2)[Application #application.name]
  record(application.facts)
}

= Deviations and amendments
#if report.deviations == () [None is recorded.]
#for deviation in report.deviations {
  heading(level: 2, deviation.heading)
  facts(deviation.facts)
}

#if report.attachments != () [
  = Attachments
  #table(
    columns: (98mm, 1fr),
    table.header[*File*][*Description*],
    ..for each in report.attachments {
      ([#each.name \ #text(size: 6pt, fill: muted)[SHA-256 #each.sha256]], each.description)
    },
  )
]

#if report.people.rows != () [
  = People
  #grid-table(report.people, (62mm, 1fr))
]

= Statistical method
Scores are averaged over raters and then over subsamples, so that each #unit counts once. Each
assessment is analysed by itself, by the model that the design calls for, with type III sums of
squares. Its remarks name the test of means, and any transformation or use of ranks. Missing #{unit}s
are left out and not estimated. Means are least-squares means; their standard errors and intervals
come from the mean square that their term is tested against. Pairs are compared by a two-sided
test, whatever the outcome of the F test. A #unit is suspect if its externally studentised residual
is significant at 5 % after Bonferroni's correction. An area under the curve is summed by trapezoids
for each #unit that has every date. DAA is days after application A, and DA-B days after application B.

#if report.assessments == () [
  = Assessments
  No assessment is recorded.
]

#if report.summary != () {
  if report.treatments.len() > 12 { pagebreak(weak: true) }
  [= Table of means]
  report.summary.map(means-table).join(if report.treatments.len() > 12 { pagebreak(weak: true) })
}

#if report.courses != () [
  = Course over time
  #lead[Each line ends at its treatment's number.]
]
#for course in report.courses {
  heading(level: 2, course.heading)
  for svg in course.charts { chart(svg, "Course of " + course.heading) }
}

#for assessment in report.assessments {
  let (results, date) = (assessment.results, assessment.circumstances.first())
  let name = [A#assessment.number #h(4pt) #assessment.quantity]
  set page(header: header[
    #shortened(report.title, 40) · A#assessment.number #shortened(assessment.quantity, 30)
  ]) if results != none
  heading[#name, #box(date)]
  block(sticky: true, text(fill: muted, circumstances(assessment)))
  if assessment.exclusions != () { notice(assessment.exclusions.join(linebreak())) }
  let residuals = if results != none and results.residuals != none [
    == Residuals
    #image(bytes(results.residuals), format: "svg", alt: "Residuals by fitted value", width: 100%)
  ]
  let length = assessment.method_notes.sum(default: "").len()
  let method = if length > 0 {
    block(breakable: length > 2500, above: 16pt)[
      == Method
      #text(size: 8pt, list(..assessment.method_notes))
    ]
  }
  // The residuals stand beside a narrow map, or else beside the notes on the method.
  let share = if assessment.map.len() == 1 { assessment.map.first().share } else { 1 }
  let beside(first, second, width) = block(
    breakable: false, above: 16pt, grid(columns: (width, 1fr), column-gutter: 6mm, first, second),
  )
  if results == none {
    notice[*Not analysed.* #assessment.no_analysis]
  } else {
    if results.note != none { notice(results.note) }
    key-figures(results.figures)
    [== Analysis of variance]
    grid-table(results.anova, (1fr, 14mm, 32mm, 32mm, 22mm, 20mm))
    [== Treatment means]
    means-grid(results.means, results.widths, 9mm)
    for (factor, widths) in results.factors {
      heading(level: 2)[Means of #factor.name]
      lead(factor.summary)
      means-grid(factor.means, widths)
    }
    block(breakable: false, note(list(..results.remarks)))
    let charts = results.charts.map(svg => chart(svg, "Treatment means of " + assessment.quantity))
    let map = [
      == #Unit values on the layout
      #lead(report.map_legend)
      #for (svg, share) in assessment.map {
        image(bytes(svg), format: "svg", alt: Unit + " values on the layout", width: share * 170mm)
      }
    ]
    if share < 0.58 and residuals != none {
      // A short method goes under the map, so that it is never alone on a page.
      if length < 500 { (map, method) = (map + method, none) }
      (map, residuals) = (beside(map, residuals, calc.max(share * 170mm, 82mm)), none)
    }
    // A tall chart cannot be split, so the map fills the page on which the table ends.
    if results.means.rows.len() > 15 { map + charts.join() } else { charts.join() + map }
  }
  if residuals == none { method } else if length < 500 {
    beside(residuals, method, 85mm)
  } else { beside(residuals, none, 85mm) + method }
  for panel in assessment.panels {
    heading(level: 2, panel.heading)
    grid(
      columns: (85mm, 1fr),
      column-gutter: 5mm,
      image(bytes(panel.chart), format: "svg", alt: panel.heading),
      {
        if panel.table.rows != () {
          grid-table(panel.table, (1fr,) + (auto,) * (panel.table.header.len() - 1))
        }
        note(panel.remarks.join(" "))
      },
    )
  }
}

#if report.raw_data != () [
  #pagebreak(weak: true)
  = #Unit data
  #lead[The values that were analysed, rounded and before any transformation. A dash is a #unit with
    no value, and “excl.” one that is excluded.]
  #for part in report.raw_data {
    table(
      columns: (19mm, 13mm, auto) + (1fr,) * part.assessments.len(),
      align: (x, _) => if x < 3 { left } else { right },
      inset: (x: 4pt, y: 3pt),
      table.header(
        [*Treatment*], [*Block*], [*#Unit*],
        ..part.assessments.map(each => [
          *A#each.number* \
          #text(size: 7pt)[#each.quantity \ #text(fill: muted, circumstances(each))]
        ]),
      ),
      ..part.rows.flatten(),
    )
  }

  #if report.single_scores != () [
    = Single scores
    #lead[Where a #unit's value is a mean: each #unit's label, and its scores in the order of the
      subsamples.]
    #for each in report.single_scores {
      heading(level: 2, each.heading)
      let widest = calc.max(..each.plots.map(((label, scores)) => label.len() + scores.len()))
      let abreast = calc.clamp(calc.quo(105, widest + 6), 1, 6)
      table(
        columns: (auto, 1fr) * abreast,
        inset: (x: 4pt, y: 3pt),
        stroke: (bottom: hairline, rest: none),
        ..each.plots.map(((label, scores)) => (strong(label), scores)).flatten(),
      )
    }
  ]

  #if report.missing.rows != () [
    = Missing scores
    #grid-table(report.missing, (24mm, 22mm, 24mm, 1fr))
  ]

  #if report.written.rows != () [
    = Notes, and scores in words
    #grid-table(report.written, (24mm, auto, 1fr, 2fr, 1fr))
  ]

  = Corrections
  #if report.corrections.rows == () [No score has been corrected.] else {
    grid-table(report.corrections, (auto, auto, auto, auto, 1fr, 21mm, 2fr))
  }
  #if report.has_models {
    block(note[A reviewer's changes to a model's proposals come before there is a score. Each digital
      assessment's method tells of them.])
  }
]

= Exclusions
#if report.exclusions.rows == () [No #unit has been excluded.] else {
  grid-table(report.exclusions, (auto, auto, 2fr, 1.3fr, 1.3fr))
}

#if report.history.rows != () [
  = Earlier versions
  #grid-table(report.history, (18mm, 1fr, 1.4fr))
]

= Signatures
#if report.signed == none [This report is a draft: nobody has signed it.] else {
  for each in report.signed.signatures {
    block(breakable: false, width: 100%, inset: 10pt, fill: tint, stroke: (left: 2.5pt + accent))[
      #text(size: 11pt, weight: "bold", each.name) \
      #each.meaning. Signed electronically on #box(each.time).

      “#each.statement”
    ]
  }
  par(report.signed.covers)
  if report.signed.gaps != () {
    [== Missing at signing]
    list(..report.signed.gaps)
  }
  if report.signed.remark != "" {
    [== The signer's remark]
    report.signed.remark
  }
}

#block(breakable: false, above: 22pt)[
  = Record
  #facts(report.record)
  #note[The trial's archive holds this report, every score, the audit trail up to this head, and an
    R script that repeats the analyses of variance. Phytoscore supports work under Good Experimental
    Practice (GEP). GEP recognition is given to organisations, not to software.]
]
