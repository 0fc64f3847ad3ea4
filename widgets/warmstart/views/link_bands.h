#pragma once

#include <optional>
#include <vector>

#include <QPainterPath>
#include <QWidget>

#include "widgets/warmstart/plan_document.h"
#include "widgets/warmstart/plan_tree.h"

class QToolButton;

namespace ckptscope::ui {

// The strip between the two trees. A band joins each row of the source to the rows of the target
// that it fills. Dragging from a row makes a link, and dragging the end of a band moves it.
class LinkBands : public QWidget {
  Q_OBJECT

 public:
  struct Band {
    // The nodes of the two rows. For a row that is out of view, the first node that the band leads
    // to.
    NodeId from = NameTree::kRoot;
    NodeId to = NameTree::kRoot;
    LoadState state = LoadState::Fresh;
    int count = 0;  // Of the variables that it bundles.
    QLineF line;    // Between the middles of its ends.
    double thickness = 0;
    bool isWhole = true;  // Both of its rows are in view.

    QPainterPath outline() const;
  };

  LinkBands(PlanDocument& document, PlanTree& source, PlanTree& target, QWidget* parent = nullptr);

  // For the trees as they are scrolled and expanded now.
  std::vector<Band> bands() const;

 Q_SIGNALS:
  // `unlinked` is the path that the band led to, if its end in the target was moved.
  void linkRequested(const std::string& sourcePath, const std::string& targetPath,
                     const std::optional<std::string>& unlinked);
  void acceptRequested(const std::string& targetPath);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;

 private:
  struct Drag {
    PlanTree* anchored = nullptr;  // The tree whose end stays.
    NodeId anchor = NameTree::kRoot;
    QPointF start;  // The place of that end.
    QPoint pressed;
    QPoint now;
    std::optional<Band> band;  // The one that is moved.
  };

  // Null while the trees show another preview than the document's.
  const Preview::Tree* sourceTree() const;
  PlanTree& otherThan(const PlanTree& tree) const {
    return &tree == &m_source ? m_target : m_source;
  }
  int topOf(const PlanTree& tree) const;
  NodeId nodeBeside(const PlanTree& tree, int y) const;
  std::optional<Band> bandAt(QPoint position) const;
  void light(NodeId inSource, NodeId inTarget);
  void follow(const PlanTree& leader);
  void paintBand(QPainter& painter, const Band& band, const Colors& colors) const;
  void finishDrag(const Drag& drag);

  PlanDocument& m_document;
  PlanTree& m_source;
  PlanTree& m_target;
  QToolButton* m_together;
  std::optional<Drag> m_drag;
  bool m_isFollowing = false;
};

}  // namespace ckptscope::ui
