serene_library(messages config formats nlohmann_json::nlohmann_json)
