#pragma once

#include <QWidget>

#include "core/base/status.h"
#include "widgets/common/fill_action.h"

namespace ckptscope::ui {

// The base class of all plots. A figure can be copied, and exported as PNG or PDF.
class Figure : public QWidget {
  Q_OBJECT

 public:
  explicit Figure(QWidget* parent = nullptr);

  // The title heads the exported image. Its first line is the suggested file name.
  void setTitle(const QString& title) { m_title = title; }

  // Sets a separate legend widget to include in exports.
  void setLegend(QWidget* legend) { m_legend = legend; }

  QAction* exportAction() const { return m_export; }
  FillAction* fillAction() const { return m_fill; }

  // The suffix determines the format. An existing file is replaced only after the new file is
  // complete.
  absl::Status exportTo(const QString& path);

 Q_SIGNALS:
  void exportFailed(const QString& message);

 protected:
  // Draws the figure as on screen, at the widget's size.
  virtual void paintFigure(QPainter& painter) = 0;

 private:
  void askAndExport();
  int headingHeight() const;
  QSize exportSize() const;
  void paintWithTitle(QPainter& painter);
  QImage toImage();
  bool writePdf(QIODevice& device);

  QString m_title;
  QWidget* m_legend = nullptr;
  QAction* m_export;
  FillAction* m_fill;
};

}  // namespace ckptscope::ui
