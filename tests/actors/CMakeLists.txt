serene_tests(actors test_support)
target_precompile_headers(actors_tests PRIVATE <gmock/gmock.h> <nlohmann/json.hpp> <filesystem>)
