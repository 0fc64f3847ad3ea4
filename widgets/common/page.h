#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <QString>

#include "widgets/common/message_bar.h"

class QSettings;

namespace ckptscope::ui {

enum class PageId : std::uint8_t { Browse, Compare, History, WarmStart };

// The interface between the main window and its pages.
class Page {
 public:
  Page() = default;
  Page(const Page&) = delete;
  Page& operator=(const Page&) = delete;
  virtual ~Page() = default;

  // Selects a variable or scope by path, so that the selection carries over between pages. Returns
  // false if the page already knows that it has no such path.
  virtual bool select(const std::string& path) = 0;
  // Empty if nothing is selected.
  virtual std::string selectedPath() const = 0;

  // Used instead of a focus proxy, which keeps its place in the tab order and makes Tab loop.
  virtual void takeFocus() = 0;

  // Rereads any checkpoints that the page shows other than the session's own.
  virtual void reload() {}

  // What the page would have to download in order to show all. It waits for acceptDownload().
  struct Download {
    QString explanation;
    QString action;
  };
  virtual std::optional<Download> pendingDownload() const { return std::nullopt; }
  virtual void acceptDownload() {}

  virtual void restoreLayout(const QSettings& settings) = 0;
  virtual void saveLayout(QSettings& settings) const = 0;
};

}  // namespace ckptscope::ui
