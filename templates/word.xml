{# WordprocessingML for the blocks of blocks.html. All text passes through `run`. #}
{% macro run(text, look="") -%}
<w:r>{% if look %}<w:rPr>{{ look | safe }}</w:rPr>{% endif %}<w:t xml:space="preserve">{{ plain(text) }}</w:t></w:r>
{%- endmacro %}
{% set bold, soft, raised = "<w:b/>", '<w:color w:val="56616C"/>', '<w:i/><w:vertAlign w:val="superscript"/>' %}

{% macro with_code(text, look="") -%}
{% for part, is_code in spans(text) %}{{ run(part, '<w:rStyle w:val="Code"/>' * is_code ~ look) }}{% endfor %}
{%- endmacro %}

{% macro field(instruction, shown, look="") -%}
<w:fldSimple w:instr=" {{ instruction }} ">{{ run(shown | string, look) }}</w:fldSimple>
{%- endmacro %}

{% macro paragraph(style, keep=false) -%}
<w:p><w:pPr><w:pStyle w:val="{{ style }}"/>{% if keep %}<w:keepNext/>{% endif %}</w:pPr>{{ caller() }}</w:p>
{%- endmacro %}

{% macro words(content, style) -%}
{% call paragraph(style, content.style == "lead-in") %}
{% if content.lead %}{{ run(content.lead ~ " ", bold) }}{% endif %}
{{ with_code(content.text, "<w:i/>" * (content.style == "quoted")) }}
{% endcall %}
{%- endmacro %}

{% macro caption(name, content, keep) -%}
{% call paragraph("Caption", keep) %}
{% if content.number %}{{ run(name ~ " ", bold) }}{{ field("SEQ " ~ name ~ " \\* ARABIC", content.number, bold) }}{{ run(". ", bold) }}{% endif %}
{{ run(content.title ~ ". ", bold) }}{{ with_code(content.caption) }}
{% endcall %}
{%- endmacro %}

{% macro box(width, keep, is_number=false, span=1, indented=false, shaded=false, rule="") -%}
<w:tc><w:tcPr><w:tcW w:w="{{ width }}" w:type="dxa"/>
{% if span > 1 %}<w:gridSpan w:val="{{ span }}"/>{% endif %}
{% if rule %}<w:tcBorders><w:{{ rule }} w:val="single" w:sz="4" w:color="{{ "1D232A" if rule == "bottom" else "CFD5DB" }}"/></w:tcBorders>{% endif %}
{% if shaded %}<w:shd w:val="clear" w:color="auto" w:fill="F8E4D4"/>{% endif %}
{% if rule == "bottom" %}<w:vAlign w:val="bottom"/>{% endif %}
</w:tcPr><w:p><w:pPr><w:pStyle w:val="TableText"/>
{% if keep %}<w:keepNext/>{% endif %}
{% if indented %}<w:ind w:left="200"/>{% endif %}
{% if is_number %}<w:jc w:val="right"/>{% endif %}
</w:pPr>{{ caller() }}</w:p></w:tc>
{%- endmacro %}

{% macro cell(content, notes, stacked) -%}
{% set look = bold if content.strong else soft if content.faint else "" %}
{{ with_code(content.text, look) if content.has_keys else run(content.text, look) }}
{% for anchor, name in content.links %}
{% if content.text or not loop.first %}{{ run(" " if loop.first else "; ") }}{% endif %}
<w:hyperlink w:anchor="{{ anchor }}">{{ run(name, '<w:color w:val="0B4F79"/>') }}</w:hyperlink>
{% endfor %}
{% if notes.mark(content) %}{{ run(notes.mark(content), raised) }}{% endif %}
{% if content.aside %}
{% if stacked %}<w:r><w:br/></w:r>{% endif %}
{{ run(" " * (not stacked) ~ "(" ~ unbroken(content.aside) ~ ")", soft) }}
{% endif %}
{%- endmacro %}

{% macro table(content) -%}
{% set notes, widths, rows = content.shown | notes, grid(content), content.shown %}
{% set short = rows | length <= (8 if content.stacked else 14) %}
{{ caption("Table", content, true) }}
<w:tbl>
<w:tblPr><w:tblW w:w="{{ widths | sum }}" w:type="dxa"/>
<w:tblBorders><w:top w:val="single" w:sz="8" w:color="1D232A"/><w:bottom w:val="single" w:sz="8" w:color="1D232A"/></w:tblBorders>
<w:tblLayout w:type="fixed"/>
<w:tblCellMar><w:left w:w="70" w:type="dxa"/><w:right w:w="70" w:type="dxa"/></w:tblCellMar>
</w:tblPr>
<w:tblGrid>{% for width in widths %}<w:gridCol w:w="{{ width }}"/>{% endfor %}</w:tblGrid>
<w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
{% for column in content.columns %}
{% call box(widths[loop.index0], true, loop.index > content.text_columns, rule="bottom") %}{{ run(column, bold) }}{% endcall %}
{% endfor %}
</w:tr>
{% for row in rows %}
{% set keep = notes.lines if loop.last else short %}
<w:tr><w:trPr><w:cantSplit/></w:trPr>
{% if row.is_heading %}
{% call box(widths | sum, true, span=widths | length, rule="" if loop.first else "top") %}
{{ run(row.cells[0].text, bold) }}{% if row.cells[0].aside %}{{ run(" · " ~ row.cells[0].aside, soft) }}{% endif %}
{% endcall %}
{% else %}
{% for own in row.cells %}
{% set is_number = loop.index > content.text_columns %}
{% call box(widths[loop.index0], keep, is_number, indented=own.indented, shaded=own.heat) %}{{ cell(own, notes, content.stacked and is_number) }}{% endcall %}
{% endfor %}
{% endif %}
</w:tr>
{% endfor %}
</w:tbl>
{% if content.n_hidden %}
{% call paragraph("TableNote") %}{{ run("{:,} more rows are in {}.csv.".format(content.n_hidden, content.name)) }}{% endcall %}
{% endif %}
{% for letter, note in notes.lines %}
{% call paragraph("TableNote") %}{% if letter %}{{ run(letter ~ " ", raised) }}{% endif %}{{ with_code(note) }}{% endcall %}
{% else %}
{# A table has no space after it of its own. #}
{% call paragraph("Listing") %}{% endcall %}
{% endfor %}
{%- endmacro %}

{% macro figure(content) -%}
{% set image = embed(content.picture) %}
{% call paragraph("Figure", true) %}
<w:r><w:drawing><wp:inline>
<wp:extent cx="{{ image.width }}" cy="{{ image.height }}"/>
<wp:docPr id="{{ content.number }}" name="Figure {{ content.number }}" descr="{{ plain(content.picture.alt) }}"/>
<a:graphic><a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/picture"><pic:pic>
<pic:nvPicPr><pic:cNvPr id="{{ content.number }}" name="Figure {{ content.number }}"/><pic:cNvPicPr/></pic:nvPicPr>
<pic:blipFill><a:blip r:embed="{{ image.link }}"/><a:stretch><a:fillRect/></a:stretch></pic:blipFill>
<pic:spPr><a:xfrm><a:off x="0" y="0"/><a:ext cx="{{ image.width }}" cy="{{ image.height }}"/></a:xfrm><a:prstGeom prst="rect"/></pic:spPr>
</pic:pic></a:graphicData></a:graphic>
</wp:inline></w:drawing></w:r>
{% endcall %}
{{ caption("Figure", content, false) }}
{%- endmacro %}

{% macro all(blocks) -%}
{% for block in blocks %}
{% if block.kind == "heading" %}
{% call paragraph("Heading2") %}{{ run(block.text) }}{% endcall %}
{% elif block.kind == "paragraph" %}
{{ words(block, "SmallText" if block.style == "small" else "Normal") }}
{% elif block.kind == "points" %}
{% for item in block.items %}{{ words(item, {"references": "Bibliography", "small": "SmallBullet"}.get(block.style, "ListBullet")) }}{% endfor %}
{% elif block.kind == "box" %}
{{ all(block.blocks) }}
{% elif block.kind == "listing" %}
{% for line in block.text.splitlines() %}{% call paragraph("Listing") %}{{ run(line) }}{% endcall %}{% endfor %}
{% elif block.kind == "figure" %}
{{ figure(block) }}
{% else %}
{{ table(block) }}
{% endif %}
{% endfor %}
{%- endmacro %}
<parts
  xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"
  xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"
  xmlns:wp="http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing"
  xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"
  xmlns:pic="http://schemas.openxmlformats.org/drawingml/2006/picture">
<body>
{% call paragraph("Title") %}{{ run(records.title) }}{% endcall %}
{% call paragraph("Subtitle") %}
{{ run(records.provenance.created[:10] ~ " · evalspec " ~ records.provenance.versions.evalspec ~ " · plan " ~ records.provenance.plan_hash[:12]) }}
{% endcall %}
{% for section in sections %}
{% set number = loop.index %}
{% call paragraph("Heading1") %}
<w:bookmarkStart w:id="{{ number }}" w:name="{{ section.anchor }}"/>{{ run(number ~ "  " ~ section.title) }}<w:bookmarkEnd w:id="{{ number }}"/>
{% endcall %}
{{ all(section.blocks) }}
{% endfor %}
</body>
<footer>
<w:pPr><w:pStyle w:val="Footer"/><w:jc w:val="center"/></w:pPr>
{{ field("PAGE", 1) }}{{ run(" of ") }}{{ field("NUMPAGES", 1) }}
</footer>
</parts>
