# Real processes, real sockets and real etcd. They mostly wait, so each suite runs its tests at once
# and has the machine to itself.
set(environment SERENEBOT=$<TARGET_FILE:serenebot> AUDIT=$<TARGET_FILE:audit>
                VERIFIER=${PROJECT_BINARY_DIR}/verifier)

function(end_to_end name)
  add_test(NAME ${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" RUN_SERIAL ON)
endfunction()

end_to_end(single_node single_node_test machine_faults_test nginx_test signatures_test
           confinement_test)
end_to_end(documents_and_delivery documents_test delivery_test feed_content_test consumers_test)
end_to_end(websub websub_test proxy_test)
end_to_end(feed_settings settings_test)
end_to_end(reader_service reader_test private_feeds_test private_content_test)
end_to_end(reloading reloading_test)
end_to_end(mirror mirror_test)
end_to_end(steering steering_test)
end_to_end(cluster_faults faults_test)
end_to_end(cluster_operations operations_test tls_test)
end_to_end(cluster_data copies_test etcd_test)
end_to_end(returning_copies returning_copies_test)
end_to_end(tokens_and_nodes tokens_test nodes_test clocks_test)
