#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ckptscope {

// Makes any bytes safe as HTML text, and within a quoted attribute.
std::string HtmlText(std::string_view bytes);

// A page that loads nothing and runs nothing. Every argument is plain text, unless it is named
// `svg`.
class HtmlPage {
 public:
  explicit HtmlPage(std::string_view title);

  void Heading(std::string_view text);
  void Verdict(std::string_view text);
  // Empty text adds nothing.
  void Paragraph(std::string_view text);
  void Figure(std::string_view caption, std::string_view svg);
  // Shows the first rows, and counts the rest.
  void Table(std::initializer_list<std::string_view> columns,
             std::span<const std::vector<std::string>> rows, size_t most_rows);

  std::string Finish() &&;

 private:
  std::string html_;
};

}  // namespace ckptscope
