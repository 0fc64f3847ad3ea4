#pragma once

#include <QWidget>

#include "core/base/status.h"

namespace ckptscope::ui {

// Any picture of data. Each can be copied, and exported as PNG or PDF.
class Figure : public QWidget {
  Q_OBJECT

 public:
  explicit Figure(QWidget* parent = nullptr);

  // What the picture is of; it heads the export and suggests the file's name.
  void setTitle(const QString& title) { m_title = title; }

  // A widget that lies beside it on screen, and belongs in an export.
  void setLegend(QWidget* legend) { m_legend = legend; }

  QAction* exportAction() const { return m_export; }

  // The format follows the suffix. An existing file is replaced only by a whole one.
  absl::Status exportTo(const QString& path);

 Q_SIGNALS:
  void exportFailed(const QString& message);

 protected:
  // Draws it as on screen, at the widget's size.
  virtual void paintFigure(QPainter& painter) = 0;

 private:
  void askAndExport();
  QSize exportSize() const;
  void paintWithTitle(QPainter& painter);
  QImage toImage();
  bool writePdf(QIODevice& device);

  QString m_title;
  QWidget* m_legend = nullptr;
  QAction* m_export;
};

}  // namespace ckptscope::ui
