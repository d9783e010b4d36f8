serene_library(messages formats nlohmann_json::nlohmann_json)
