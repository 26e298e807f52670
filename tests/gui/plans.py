"""One small floor plan, saved in each format that people bring."""

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSizeF
from PySide6.QtGui import QColor, QImage, QPageSize, QPainter, QPdfWriter, QPen, QTransform

WIDTH, HEIGHT = 800, 500
WALL_PX = (40, 460), (760, 460)  # the ends of the bottom wall, from the top left
SVG = """<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"
width="160mm" height="100mm" viewBox="0 0 800 500">
<rect x="40" y="40" width="720" height="420" fill="none" stroke="black" stroke-width="6"/>
<rect x="60" y="60" width="140" height="100" fill="red"/>{}</svg>"""


def draw(device, room="red", ink="black"):
    """The outer walls, and a coloured room at the top left that tells which way up it is."""
    with QPainter(device) as painter:
        painter.scale(device.width() / WIDTH, device.height() / HEIGHT)
        painter.setPen(QPen(QColor(ink), 6))
        painter.drawRect(QRectF(40, 40, 720, 420))
        painter.fillRect(QRectF(60, 60, 140, 100), QColor(room))


def picture(paper="white", size=(WIDTH, HEIGHT), **colours):
    image = QImage(*size, QImage.Format.Format_ARGB32)
    image.fill(QColor(paper))
    draw(image, **colours)
    return image


def encoded(image, kind):
    buffer = QBuffer()
    assert image.save(buffer, kind)
    return bytes(buffer.data().data())


def phone_photo():
    """A JPEG that lies on its side, with the EXIF orientation (6) that stands it up."""
    jpeg = encoded(picture().transformed(QTransform().rotate(-90)), "jpeg")
    tiff = bytes.fromhex("4d4d002a 00000008 0001 0112 0003 00000001 00060000 00000000")
    exif = b"Exif\0\0" + tiff
    return jpeg[:2] + b"\xff\xe1" + (len(exif) + 2).to_bytes(2) + exif + jpeg[2:]


def write_pdf(path, rooms=("red",)):
    """Write a page for each colour of room. None makes a blank page."""
    writer = QPdfWriter(str(path))
    writer.setPageSize(QPageSize(QSizeF(WIDTH, HEIGHT), QPageSize.Unit.Point))
    writer.setPageMargins(QMarginsF())
    with QPainter(writer) as painter:
        for number, room in enumerate(rooms):
            if number:
                writer.newPage()
            if room:
                painter.drawImage(QRectF(0, 0, writer.width(), writer.height()), picture(room=room))
    return path


def write_each(folder):
    (folder / "plan.png").write_bytes(encoded(picture(), "png"))
    (folder / "plan.jpg").write_bytes(phone_photo())
    (folder / "plan.svg").write_text(SVG.format(""))
    write_pdf(folder / "plan.pdf")
    return [folder / f"plan.{kind}" for kind in ("png", "jpg", "svg", "pdf")]


def colour_at(path, x_share, y_share):
    """Give the nearest of the eight purest colours, at a share of the width and of the height."""
    image = QImage(str(path))
    colour = image.pixelColor(int(x_share * image.width()), int(y_share * image.height()))
    return QColor(*(255 * (part > 127) for part in colour.getRgb()[:3]))
