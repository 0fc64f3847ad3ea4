#include <QComboBox>
#include <QDialog>
#include <QTimer>

#include "tests/support/gguf_builder.h"
#include "tests/support/window_driver.h"

namespace ckptscope::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

using OtherFormats = WindowDriver;

TEST_F(OtherFormats, AGuessedTieLooksLikeOneAndItsCorrectionIsKept) {
  const fs::path file = folder.CopyOf(Fixture("keras")) / "model.keras";
  open(file);
  jumpTo("zeta/kernel/m");
  EXPECT_THAT(textOf("meaning"), HasSubstr("of zeta/kernel · the weight is a guess"));
  EXPECT_THAT(rows(), Contains("m (guess)"));
  const auto keyOfSlot = [&] {
    const Model& model = *session.document()->model;
    const VariableId weight = model.VariableOf(IdOf(model.stored(), "layers/dense/vars/0"));
    return model.SubjectOf(model.FindSlot(weight, "v").value());
  };
  EXPECT_EQ(keyOfSlot(), "optimizer/vars/11");
  QTimer::singleShot(0, [] {
    auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
    ASSERT_NE(dialog, nullptr);
    dialog->findChild<QComboBox*>()->setCurrentText(u"alpha/kernel"_qs);
    dialog->accept();
  });
  push("Choose Its Weight…");
  EXPECT_EQ(keyOfSlot(), "optimizer/vars/15");
  restart();
  open(file);
  EXPECT_EQ(keyOfSlot(), "optimizer/vars/15");
}

TEST_F(OtherFormats, CompareVerifiesAConversionByItself) {
  open(Fixture("keras/model.keras"));
  press(Qt::Key_2, Qt::ControlModifier);
  chooseCheckpoint("B", Fixture("pytorch/converted.pt"));
  EXPECT_THAT(visibleText(),
              testing::AllOf(HasSubstr("B stores 4 weights with the axes or rows in another order"),
                             HasSubstr("12 identical")));
}

TEST_F(OtherFormats, EveryPageShowsEachFormat) {
  const std::vector<std::pair<fs::path, const char*>> cases = {
      {Fixture("keras/run"), "stem"},
      {Fixture("pytorch/trainer"), "zeta"},
      {Fixture("frozen/graph.pb"), "fc"},
      {GgufBuilder().AddQ8Ramp("output").Write(folder / "m.gguf"), "output"}};
  for (const auto& [path, scope] : cases) {
    open(path);
    for (const Qt::Key page : {Qt::Key_2, Qt::Key_3, Qt::Key_4, Qt::Key_1})
      press(page, Qt::ControlModifier);
    EXPECT_THAT(rows(), Contains(scope));
  }
}

}  // namespace
}  // namespace ckptscope::test
