#pragma once

#include <cstdint>
#include <string>

#include "widgets/common/message_bar.h"

class QSettings;

namespace ckptscope::ui {

enum class PageId : std::uint8_t { Browse, Compare, History, WarmStart };

// What the window asks of each of its pages.
class Page {
 public:
  Page() = default;
  Page(const Page&) = delete;
  Page& operator=(const Page&) = delete;
  virtual ~Page() = default;

  // By the path of a variable or a scope, which follows from page to page. False if the page knows
  // already that it has none.
  virtual bool select(const std::string& path) = 0;
  // Empty if nothing is selected.
  virtual std::string selectedPath() const = 0;

  // Not by a focus proxy, which keeps its place in the tab order and makes Tab go in circles.
  virtual void takeFocus() = 0;

  // Reads again what it shows beside the session's own checkpoint.
  virtual void reload() {}

  virtual void restoreLayout(const QSettings& settings) = 0;
  virtual void saveLayout(QSettings& settings) const = 0;
};

}  // namespace ckptscope::ui
