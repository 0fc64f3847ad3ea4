#include "widgets/common/theme.h"

#include <array>

#include <QApplication>
#include <QPainter>
#include <QProxyStyle>
#include <QStyleOption>
#include <QToolTip>

#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {
namespace {

// Fusion draws outlines in a shade darker than the window, which a dark theme cannot show.
class Style : public QProxyStyle {
 public:
  Style() : QProxyStyle(u"Fusion"_s) {}

  int pixelMetric(PixelMetric metric, const QStyleOption* option,
                  const QWidget* widget) const override {
    // Narrower tabs let all of a tensor's fit beside the tree on a laptop's screen.
    if (metric == PM_TabBarTabHSpace) return 16;
    return QProxyStyle::pixelMetric(metric, option, widget);
  }

  void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override {
    QProxyStyle::drawPrimitive(element, option, painter, widget);
    constexpr std::array kOutlined = {PE_IndicatorCheckBox, PE_FrameLineEdit, PE_Frame,
                                      PE_PanelMenu};
    if (std::ranges::count(kOutlined, element) == 0 || !isDark(option->palette)) return;
    painter->save();
    const bool isFocused = element == PE_FrameLineEdit && option->state.testFlag(State_HasFocus);
    const auto quiet = element == PE_IndicatorCheckBox || element == PE_PanelMenu
                           ? QPalette::PlaceholderText
                           : QPalette::Mid;
    painter->setPen(option->palette.color(isFocused ? QPalette::Highlight : quiet));
    painter->setBrush(Qt::NoBrush);
    painter->drawRect(option->rect.adjusted(0, 0, -1, -1));
    painter->restore();
  }
};

struct Scheme {
  QColor window;
  QColor base;
  QColor button;
  QColor text;
  QColor highlight;
  QColor link;
};

QPalette paletteOf(const Scheme& scheme) {
  QPalette palette(scheme.button, scheme.window);
  palette.setColor(QPalette::Base, scheme.base);
  palette.setColor(QPalette::AlternateBase, mix(scheme.base, scheme.text, 0.03));
  palette.setColor(QPalette::ToolTipBase, scheme.button);
  palette.setColor(QPalette::PlaceholderText, mix(scheme.text, scheme.window, 0.27));
  palette.setColor(QPalette::Mid, mix(scheme.window, scheme.text, 0.18));
  palette.setColor(QPalette::Highlight, scheme.highlight);
  palette.setColor(QPalette::HighlightedText, Qt::white);
  palette.setColor(QPalette::Link, scheme.link);
  for (const auto role :
       {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
    palette.setColor(role, scheme.text);
    palette.setColor(QPalette::Disabled, role, mix(scheme.text, scheme.window, 0.6));
  }
  return palette;
}

}  // namespace

void applyTheme(Theme theme) {
  // Check the desktop's palette once, before it is replaced.
  static const bool kSystemIsDark = [] {
    const bool dark = isDark(QApplication::palette());
    QApplication::setStyle(new Style);
    return dark;
  }();
  const bool dark = theme == Theme::System ? kSystemIsDark : theme == Theme::Dark;
  const QPalette palette =
      paletteOf(dark ? Scheme{0x282B30, 0x1C1E22, 0x363A41, 0xE2E5E9, 0x2F66B3, 0x79B4F7}
                     : Scheme{0xF3F4F6, 0xFFFFFF, 0xF8F9FA, 0x1E2328, 0x2A6CC4, 0x1A5DB8});
  QApplication::setPalette(palette);
  QToolTip::setPalette(palette);
}

bool isDark(const QPalette& palette) { return palette.color(QPalette::Window).lightness() < 128; }

QColor mix(const QColor& from, const QColor& to, double share) {
  const auto blend = [&](int a, int b) { return qRound(a + ((b - a) * share)); };
  return {blend(from.red(), to.red()), blend(from.green(), to.green()),
          blend(from.blue(), to.blue())};
}

QColor inkOn(const QColor& background) {
  return qGray(background.rgb()) > 140 ? Qt::black : Qt::white;
}

Colors::Colors(const QPalette& palette)
    : dark(isDark(palette)),
      data(dark ? 0x63A4EE : 0x3A7BCB),
      negative(dark ? 0x58ABFF : 0x17569E),
      positive(dark ? 0xFF9440 : 0xBF4A08),
      nan(dark ? 0xC792EA : 0x9B59B6),
      infinity(dark ? 0xFFFFFF : 0x000000),
      error(dark ? 0xFF7B72 : 0xC4262E),
      warning(dark ? 0xE9B44C : 0xA36500),
      quiet(palette.color(QPalette::PlaceholderText)),
      rule(mix(palette.color(QPalette::Base), palette.color(QPalette::Text), 0.12)),
      absent(mix(rule, quiet, 0.5)) {}

QColor Colors::category(size_t number) const {
  constexpr std::array<QRgb, 7> kHues = {0x4A8BD4, 0xE69F3A, 0x35A58A, 0xC57BB0,
                                         0x67BCE0, 0xD9714A, 0xB5B04C};
  return mix(kHues.at(number % kHues.size()), dark ? 0x1C1E22 : 0xFFFFFF, dark ? 0.45 : 0.35);
}

QColor Colors::group(size_t number) const {
  constexpr std::array<QRgb, kGroupColors> kHues = {
      0x3A7BCB, 0xE8861A, 0x1FA187, 0xD1453B, 0x8E62C4, 0x8C5A3C, 0xE070B4, 0xA8A61E,
      0x36B7DE, 0x24408E, 0xEFC030, 0x2E7D32, 0x9C1F5B, 0x86C95A, 0xF09A86, 0x5B7C88};
  return mix(kHues.at(number % kHues.size()), Qt::white, dark ? 0.18 : 0);
}

}  // namespace ckptscope::ui
