"""The report on numbered A4 pages: the findings on the first, and no heading at a page's foot."""

from collections.abc import Iterator

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSizeF, Qt, QUrl
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QFont,
    QImage,
    QPageLayout,
    QPageSize,
    QPainter,
    QPalette,
    QPdfWriter,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFormat,
)

from sightwalk.core.report.content import ReportContent
from sightwalk.gui.plots.pictures import start_qt_without_display
from sightwalk.gui.report.elements import anchors_of, findings_html, section_elements, style

_FOOT = 26  # CSS pixels, for the page's number
_SHORT_TABLE = 10  # rows, which stay on one page
_ROWS_KEPT = 3  # of a longer one, before a page may break it
_SHRINK = 0.96  # at each try, of findings that wide letters or long names push past one page
_PICTURE = "\N{OBJECT REPLACEMENT CHARACTER}"  # its text
_NEW_PAGE = QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore


def as_pdf(content: ReportContent) -> bytes:
    start_qt_without_display()
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    pdf = QPdfWriter(buffer)
    pdf.setCreator("Sightwalk")
    pdf.setTitle(content.title)
    pdf.setResolution(96)  # so that a CSS pixel is what it is in a browser
    pdf.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    pdf.setPageMargins(QMarginsF(14, 13, 14, 9), QPageLayout.Unit.Millimeter)
    size, anchors = QSizeF(pdf.width(), pdf.height() - _FOOT), anchors_of(content.sections)
    sections = _sections(content, anchors, pdf, size)
    pages = {name: 2 + page for name, page in _anchor_pages(sections)}
    findings = _document(pdf)
    findings.setHtml(_body(findings_html(content.findings, content.sections, anchors, pages)))
    findings.setPageSize(size)
    while findings.pageCount() > 1:
        findings.setPageSize(findings.pageSize() / _SHRINK)
    sheets = [(findings, 0), *((sections, page) for page in range(sections.pageCount()))]
    with QPainter(pdf) as painter:
        for number, (document, page) in enumerate(sheets, 1):
            if number > 1:
                pdf.newPage()
            _draw_page(painter, document, page, size)
            _draw_foot(painter, size, content.title, f"Page {number} of {len(sheets)}")
    return bytes(buffer.data().data())


def _document(pdf: QPdfWriter) -> QTextDocument:
    document = QTextDocument()
    document.documentLayout().setPaintDevice(pdf)
    document.setDocumentMargin(0)
    document.setDefaultStyleSheet(style().partition("@media")[0])
    document.setUndoRedoEnabled(False)
    return document


def _body(html: str) -> str:
    return f"<html><body>{html}</body></html>"


def _sections(
    content: ReportContent, anchors: dict[str, str], pdf: QPdfWriter, size: QSizeF
) -> QTextDocument:
    document, html = _document(pdf), []
    for number, each in enumerate(section_elements(content.sections, anchors)):
        html.append(each.with_source(source := f"picture:{number}"))
        if each.png:
            image = QImage.fromData(each.png)
            document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(source), image)
    document.setHtml(_body("\n".join(html)))
    document.setPageSize(size)
    for first, last in list(_kept_together(document)):
        if _pages_of(first)[0] != _pages_of(last)[1]:
            _begin_page_at(first)
    return document


def _kept_together(document: QTextDocument) -> Iterator[tuple[QTextBlock, QTextBlock]]:
    """Give the first and last block of each run that no page may break.

    A paragraph or a short table is one run. Headings go with what follows them, and with what
    follows one paragraph of introduction. A picture goes with a remark under it.
    """
    first, introduced = None, False
    for block in _blocks(document):
        if table := QTextCursor(block).currentTable():
            if block.position() == table.firstPosition():
                row = table.rows() - 1 if table.rows() <= _SHORT_TABLE else _ROWS_KEPT
                yield (
                    first or block,
                    table.cellAt(row, table.columns() - 1).lastCursorPosition().block(),
                )
                first, introduced = None, False
        elif block.blockFormat().headingLevel():
            first = first or block
        elif block.text() == _PICTURE and _is_paragraph(block.next()):
            first, introduced = first or block, True
        elif block.text():
            introduced = bool(first) and not introduced and _leads_on(block)
            if not introduced:
                yield first or block, block
                first = None


def _leads_on(block: QTextBlock) -> bool:
    """Tell whether it is a paragraph, and more of its own section follows."""
    after = block.next()
    return _is_paragraph(block) and after.isValid() and after.blockFormat().headingLevel() != 2


def _is_paragraph(block: QTextBlock) -> bool:
    is_text = block.text() not in {"", _PICTURE} and not block.blockFormat().headingLevel()
    return is_text and not QTextCursor(block).currentTable()


def _blocks(document: QTextDocument) -> Iterator[QTextBlock]:
    block = document.begin()
    while block.isValid():
        yield block
        block = block.next()


def _pages_of(block: QTextBlock) -> tuple[int, int]:
    """Give its first page and its last. All its lines may have been pushed past the first."""
    document = block.document()
    document.pageCount()  # lays it all out: Qt crashes on asking for a line that is not yet there
    top, lines = document.documentLayout().blockBoundingRect(block).top(), block.layout()
    last = top + lines.lineAt(lines.lineCount() - 1).rect().center().y()
    return int((top + 1) // document.pageSize().height()), int(last // document.pageSize().height())


def _begin_page_at(block: QTextBlock) -> None:
    cursor = QTextCursor(block)
    if table := cursor.currentTable():
        (frame := table.format()).setPageBreakPolicy(_NEW_PAGE)
        table.setFormat(frame)
    else:
        (paragraph := block.blockFormat()).setPageBreakPolicy(_NEW_PAGE)
        cursor.setBlockFormat(paragraph)


def _anchor_pages(document: QTextDocument) -> Iterator[tuple[str, int]]:
    for block in (each for each in _blocks(document) if each.blockFormat().headingLevel()):
        for text in block.textFormats():
            yield from ((name, _pages_of(block)[0]) for name in text.format.anchorNames())


def _draw_page(painter: QPainter, document: QTextDocument, page: int, size: QSizeF) -> None:
    own = document.pageSize()
    context = QAbstractTextDocumentLayout.PaintContext()
    sheet = QRectF(0, page * own.height(), own.width(), own.height())
    context.clip = sheet.adjusted(0, 1, 0, -1)  # or a neighbour's text would be there, unseen
    context.palette = QPalette(QColor("white"))  # whatever the window's theme
    painter.save()
    painter.scale(*2 * [size.width() / own.width()])
    painter.translate(0, -sheet.top())
    painter.setClipRect(sheet)
    document.documentLayout().draw(painter, context)
    painter.restore()


def _draw_foot(painter: QPainter, size: QSizeF, title: str, number: str) -> None:
    (font := QFont("sans-serif")).setPixelSize(10)
    painter.setFont(font)
    painter.setPen(QColor("#555"))
    foot, bottom = QRectF(0, size.height(), size.width(), _FOOT), Qt.AlignmentFlag.AlignBottom
    title = " ".join(title.split())
    title = painter.fontMetrics().elidedText(
        title, Qt.TextElideMode.ElideRight, int(foot.width()) - 140
    )
    painter.drawText(foot, bottom | Qt.AlignmentFlag.AlignLeft, title)
    painter.drawText(foot, bottom | Qt.AlignmentFlag.AlignRight, number)
