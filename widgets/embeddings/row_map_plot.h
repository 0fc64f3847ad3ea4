#pragma once

#include "widgets/embeddings/map_picture.h"
#include "widgets/jobs/job.h"
#include "widgets/plots/plot.h"

namespace ckptscope::ui {

// The map of an embedding's rows, with labels, arrows from A to B, and a lasso. While a new picture
// is drawn in a job, the last one moves with the view.
class RowMapPlot : public Plot {
  Q_OBJECT

 public:
  struct Marks {
    std::vector<int64_t> current;  // These rows are ringed and named, and have arrows.
    std::vector<int64_t> arrows;
    bool hasGroupArrows = false;
  };
  struct Label {
    QRectF rect;
    QString text;
    bool isBold = false;
  };

  explicit RowMapPlot(JobRunner& runner, QWidget* parent = nullptr);

  // Without a map, the plot shows `text`.
  void setScene(MapScene scene, const QString& text = {});
  const MapScene& scene() const { return m_scene; }
  const MapPicture& picture() const { return m_picture; }
  void setMarks(Marks marks);
  const Marks& marks() const { return m_marks; }
  // The labels that fit without overlapping.
  std::vector<Label> labels() const;
  QAction* lassoAction() const { return m_lasso; }
  QStringList describe(QPointF point) const override;

 Q_SIGNALS:
  void lassoed(const ckptscope::ui::RowPicker& picker);
  void rowClicked(int64_t row);
  void rowActivated(int64_t row);

 protected:
  void drawData(QPainter& painter) const override;
  void activate(QPointF point) override;
  void recolor() override { render(); }
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void fitAxes();
  void render();
  bool handleMouse(const QMouseEvent& event);
  QPointF pixelOf(MapPoint place) const;
  void drawArrows(QPainter& painter) const;
  void drawLabels(QPainter& painter) const;

  Job m_job;
  bool m_isOutdated = false;  // The scene changed while the job ran.
  MapScene m_scene;
  QString m_text;
  MapPicture m_picture;
  Marks m_marks;
  QAction* m_lasso;
  QPolygonF m_outline;  // Of the lasso, while it is drawn.
  QPoint m_pressedAt;
};

}  // namespace ckptscope::ui
