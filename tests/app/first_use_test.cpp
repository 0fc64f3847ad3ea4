// Tests the window as a new user sees it, including through a screen reader.

#include <set>

#include <QAbstractButton>
#include <QAbstractItemView>
#include <QAbstractSpinBox>
#include <QAccessible>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QDockWidget>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSlider>
#include <QTabBar>

#include "core/compare/drift.h"
#include "tests/support/window_driver.h"
#include "widgets/compare/compare_page.h"
#include "widgets/edit/state_dialog.h"
#include "widgets/edit/step_dialog.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/tree/jump_popup.h"
#include "widgets/warmstart/dialogs/rename_dialog.h"
#include "widgets/warmstart/dialogs/vocabulary_dialog.h"
#include "widgets/warmstart/warm_start_page.h"

namespace ckptscope::test {
namespace {

using testing::HasSubstr;

template <typename... Kinds>
bool IsAny(const QObject* object) {
  return ((qobject_cast<const Kinds*>(object) != nullptr) || ...);
}

// True for Qt's internal widgets, and for a dialog's standard buttons.
bool IsPartOfAnother(const QWidget& widget) {
  if (widget.objectName().startsWith(u"qt_") || widget.inherits("QHeaderView") ||
      widget.inherits("QComboBoxListView"))
    return true;
  return IsAny<QComboBox, QAbstractSpinBox, QLineEdit, QTabBar, QDialogButtonBox, QDockWidget>(
             widget.parent()) &&
         !IsAny<QAbstractItemView>(&widget);
}

// Lists and code editors need no tooltip of their own, only on their contents.
std::vector<std::string> UnexplainedControlsIn(const QWidget& root) {
  std::vector<std::string> found;
  for (QWidget* widget : root.findChildren<QWidget*>()) {
    const bool isInput =
        IsAny<QAbstractButton, QComboBox, QLineEdit, QAbstractSpinBox, QSlider>(widget);
    if ((!isInput && !IsAny<QAbstractItemView, QPlainTextEdit>(widget)) || IsPartOfAnother(*widget))
      continue;
    const QString name =
        IsAny<QAbstractButton>(widget)
            ? QAccessible::queryAccessibleInterface(widget)->text(QAccessible::Name)
            : widget->accessibleName();
    const QString which =
        u"%1 %2 in %3"_s.arg(QString::fromUtf8(widget->metaObject()->className()), name,
                             QString::fromUtf8(widget->parent()->metaObject()->className()));
    if (name.isEmpty()) found.push_back("no name: " + which.toStdString());
    if (isInput && widget->toolTip().isEmpty())
      found.push_back("no tooltip: " + which.toStdString());
  }
  return found;
}

class FirstUse : public WindowDriver {
 protected:
  void tryJob(int number) { clickLink("Samples", number); }
};

TEST_F(FirstUse, ShrinksACheckpoint) {
  tryJob(1);
  EXPECT_THAT(textOf("optimizer"), HasSubstr("3.0 times the size of the model"));
  chooseMenuItem("Strip the Optimizer");
  answerFileDialog(folder / "small");
  chooseMenuItem("Save As…");
  EXPECT_LT(fs::file_size(folder / "small.data-00000-of-00001"), 160'000);
}

TEST_F(FirstUse, FindsWhereARunDiverged) {
  tryJob(2);
  EXPECT_THAT(visibleText(), testing::AllOf(HasSubstr("first bad save is model.ckpt-400"),
                                            HasSubstr("ranker/dense_1/kernel")));
}

TEST_F(FirstUse, WarmStartsAChangedModel) {
  tryJob(3);
  push("Accept the rename");
  push("Leave fresh");
  push("Leave fresh");
  answerFileDialog(folder / "warm.py");
  press(Qt::Key_E, Qt::ControlModifier);
  EXPECT_THAT(ReadBytes(folder / "warm.py"), HasSubstr(R"("backbone/": "encoder/")"));
  window->warmStartPage().document().undoStack().setClean();
}

TEST_F(FirstUse, SeesTheRowsThatMovedMost) {
  tryJob(4);

  const ui::Compared& compared = *window->comparePage().document().compared();
  const size_t pair =
      compared.comparison->a().FindPath(window->comparePage().selectedPath()).value();
  const RowJoin join = Must(JoinRowsOf(*compared.comparison, pair, nullptr, {}));
  const Drift drift = Must(MeasureDrift(join, {}));
  ASSERT_FALSE(rowsOf("Rows").empty());
  EXPECT_EQ(rowsOf("Rows").front(), Must(join.a().IdOf(drift.moved_most.front().rows.a)));
  EXPECT_THAT(textOf("explanation"),
              HasSubstr("category = tea (12.5% of rows); they moved towards baking"));
  open(Fixture("words/baseline"));
  EXPECT_EQ(window->comparePage().document().path(0), session.save()->address.path());
}

TEST_F(FirstUse, ExportsTrainableWeights) {
  tryJob(5);
  chooseOption("Role", 1);
  answerFileDialog(folder / "weights.npz");
  chooseMenuItem("Export All Shown…");
  EXPECT_THAT(visibleText(), HasSubstr("Wrote 17 arrays"));
}

TEST_F(FirstUse, IsOfferedOnlyMenuItemsThatApply) {
  const auto isEnabled = [&](QStringView text) {
    return std::ranges::any_of(window->findChildren<QAction*>(), [&](const QAction* item) {
      return item->isEnabled() && item->text() == text;
    });
  };
  EXPECT_FALSE(isEnabled(u"&Expand All"));
  tryJob(1);
  EXPECT_TRUE(isEnabled(u"&Expand All"));
  EXPECT_FALSE(isEnabled(u"Heat map"));
  jumpTo("dense_0/kernel");
  EXPECT_TRUE(isEnabled(u"Heat map"));
  EXPECT_FALSE(isEnabled(u"Usage"));
}

TEST_F(FirstUse, ReachesEveryButtonByTab) {
  for (const int job : {0, 1, 3, 2}) {
    tryJob(job);
    std::set<const QWidget*> reached;
    for (int stop = 0; stop < 80; ++stop) {
      QTest::keyClick(window->focusWidget(), Qt::Key_Tab);
      reached.insert(window->focusWidget());
    }
    for (const QPushButton* button : window->findChildren<QPushButton*>())
      EXPECT_TRUE(!button->isVisible() || !button->isEnabled() || reached.contains(button))
          << button->text().toStdString();
    press(Qt::Key_W, Qt::ControlModifier);
  }
}

TEST_F(FirstUse, EveryControlHasANameAndATooltip) {
  tryJob(3);
  for (int action = 0; action <= static_cast<int>(Step::Action::kRepairTables); ++action)
    new ui::StepDialog(session, {static_cast<Step::Action>(action)}, std::nullopt, window.get());
  ui::PlanDocument& plan = window->warmStartPage().document();
  const size_t loaded = plan.preview()->mapping.target().FindPath("embeddings/token").value();
  new ui::VocabularyDialog(plan, loaded, window.get());
  new ui::RenameDialog(plan, "", "", window.get());
  new ui::StateDialog(session.runner(), *session.save()->format, session.save()->address,
                      window.get());
  new ui::JumpPopup(session, window.get());
  for (const std::string& control : UnexplainedControlsIn(*window)) ADD_FAILURE() << control;
}

TEST_F(FirstUse, FindsTheThreeFaultsOfTheTransformer) {
  tryJob(0);
  EXPECT_THAT(
      rowsOf("Worst findings"),
      testing::ElementsAre(testing::StartsWith("encoder/layer_5/mlp/down/kernel: its scale"),
                           testing::StartsWith("encoder/layer_2/mlp/up/kernel: 44 of 64 units"),
                           testing::StartsWith("pooler/kernel: it gets no gradient")));
  press(Qt::Key_3, Qt::ControlModifier);
  EXPECT_THAT(textOf("verdict"),
              testing::HasSubstr("model.ckpt-300: encoder/layer_5/mlp/down/kernel grew"));
}

}  // namespace
}  // namespace ckptscope::test
